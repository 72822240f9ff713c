"""The terminal summary, the page, the JUnit file and the Markdown summary, all from one verdict."""
