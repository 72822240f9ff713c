"""How much a model's replies vary when a prompt is repeated. Pure functions of the replies."""
