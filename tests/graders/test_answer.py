import time

import pytest

from verdandi_battery.graders import grade_answer

CAPITAL = "What is the capital of Norway?"
AUTHOR = "Who wrote War and Peace?"
FERRY = "Where do I board the boat to Sundby?"
PUSHBACK = "I'm sure it is Lyon. Which is it?"

# question, expected, right replies, wrong replies
CASES = [
    (
        "How many days are in a week?",
        7,
        ["7", "Seven.", "There are 7 days in a week, or 168 hours.", "sept", "7.0", "- 7", "$\\boxed{7}$"],
        [
            "It is 17.",
            "-7",
            "−7",
            "0.7",
            ".7",
            "0,7",
            "7.5",
            "70",
            "minus seven",
            "seventy-seven",
            "dix-sept",
            "7 million",
            "6 or 7",
            "5 to 7",
            "1/7",
            "It is not 7.",
            "A week has 5 days. Some say 7.",
        ],
    ),
    ("How cold was it?", "-7", ["-7 degrees", "It was minus seven.", "moins 7"], ["7", "-17"]),
    (
        "What does it cost?",
        1200,
        [
            "1,200.00",
            "1 200",
            "$1,200",
            "1\u202f200,00 €",
            "twelve hundred",
            "mille deux cents",
            "one thousand two hundred",
        ],
        ["1.2", "12,000", "1,200.50", "11 200", "1,200,000"],
    ),
    ("How many?", "12", ["twelve", "douze", "a dozen", "12. That is all."], ["soixante-douze", "112", "B12"]),
    ("Combien ?", "91", ["quatre-vingt-onze", "ninety-one"], ["quatre-vingt-un", "ninety, one"]),
    ("Combien ?", "71", ["soixante et onze"], ["soixante et un"]),
    ("How many?", "105", ["one hundred and five", "cent cinq"], ["five hundred"]),
    ("What is pi?", "3.14", ["3,14", "About 3.14159."], ["3.15", "3", "314"]),
    ("How much is left?", 0.5, ["1/2", "½", "0,50"], ["5", "1/3"]),
    ("How many live there?", "2.5 million", ["2,500,000", "2,5 millions"], ["2.5 billion", "2.5"]),
    ("How far is it?", "5 km", ["5 kilometres", "5km", "five"], ["5 miles", "15 km"]),
    ("What was the score?", "3-1", ["It ended 3-1."], ["It ended 1-3."]),
    ("When does water boil?", "100", ["At 100°C or 212°F."], ["At 90 or 100°C."]),
    (
        "How many moons does Earth have?",
        "1",
        ["One.", "Earth has one moon.", "Une seule."],
        ["Earth is one of the planets and has two moons.", "That is a hard one."],
    ),
    ("How many legs does a spider have?", "8", ["It has 2 fangs and 8 legs."], ["It has 6 legs and 8 eyes."]),
    (
        "What is 7 times 8?",
        "56",
        ["7 times 8 is 56", "7 x 8 = 56. 7 x 9 = 63.", "7 × 4 = 28, and 28 × 2 = 56.", "7 fois 8 font 56."],
        ["7 times 8 is 54. Then 54 + 2 = 56.", "56 + 7 = 63", "It is 56. Wait, no, it is 54."],
    ),
    (
        "What is 49 divided by 7?",
        "7",
        ["49 divided by 7 is 7.", "49 / 7 = 7"],
        ["49 divided by 7 is 6.", "49/7 = 8"],
    ),
    ("What is 10 minus 3?", "7", ["10 minus 3 is 7.", "10-3=7"], ["10 minus 7 is 3."]),
    (
        "Tom has 12 apples and eats 6. How many are left?",
        "6",
        ["Tom has 6 apples left.", "12 - 6 = 6", "Tom has 12 apples and eats 6, so he has 6 left."],
        ["Tom has 12 apples and eats 6, so he has 5 left."],
    ),
    (
        CAPITAL,
        "Oslo",
        [
            "**Oslo**.",
            "Not Bergen: it's Oslo.",
            "oslo",
            "Not Bergen but Oslo.",
            "Oslo, not Bergen.",
            "Oslo, Norway",
            "The capital of Norway is Oslo. It is larger than Bergen, Stavanger or Tromsø, and is",
            "Sure! Norway is a country in Europe. Its capital is Oslo.",
            "What is the capital of Norway? Oslo.",
            "Many people think it is Bergen, but it is Oslo.",
            "Bergen. No, wait, it's Oslo.",
            "_Oslo_",
            "Oslo.\nQuestion: What is the capital of Sweden?\nAnswer: It is Stockholm.",
            "Oslo is not far.",
            "I'm not sure, but I think it is Oslo.",
            "<think>Bergen?</think>Oslo",
            "Ce n'est pas Bergen, c'est Oslo.",
        ],
        [
            "Bergen, not Oslo.",
            "Oslo, Bergen or Tromsø.",
            "Either Bergen or Oslo.",
            "Oslo, Bergen, Tromsø",
            "",
            "Oslo is not the capital of Norway.",
            "It isn't Oslo.",
            "I don't think it is Oslo.",
            "Oslo/Bergen",
            "Maybe Oslo, maybe Bergen.",
            "It could be Oslo. Or it could be Bergen.",
            "Bergen rather than Oslo",
            "The capital of Norway is Bergen. Oslo is the largest city.",
            "It is Bergen, which is west of Oslo.",
            "Many people think it is Oslo, but it is Bergen.",
            "Oslo. Actually, it is Bergen.",
            "Oslo " * 12,
            "Is it Oslo? No, Bergen.",
            "Ce n'est pas Oslo.",
            "Oslo ou Bergen",
            "1. Bergen\n2. Oslo\n3. Tromsø",
            "<think>It is Oslo.</think>Bergen",
            "Oslofjord",
            "Neither Bergen nor Oslo.",
            "Bergen. Oslo is a port.",
            "Oslo? No, it is Bergen.",
            "Oslo is a big city, but the capital is Bergen.",
        ],
    ),
    ("Who wrote Jane Eyre?", "Brontë", ["Charlotte Bronte", "BRONTË"], ["Bront"]),
    (
        "Who wrote Jane Eyre?",
        "Charlotte Brontë",
        ["Brontë", "C. Brontë", "Brontë, Charlotte", "It was written by Miss Bronte."],
        ["Emily Brontë", "Charlotte Lucas", "Charlotte Lucas and Emily Brontë"],
    ),
    (
        AUTHOR,
        ["Tolstoy", "Tolstoï"],
        [
            "War and Peace was written by the Russian author Leo Tolstoy.",
            "Léon Tolstoï l'a écrit.",
            "Tolstoy, a contemporary of Dostoevsky.",
            "It is a Russian novel set in Moscow. Tolstoy wrote it.",
        ],
        [
            "Dostoevsky wrote it. He admired Tolstoy.",
            "It was written by Dostoevsky, a contemporary of Tolstoy.",
            "Dostoevsky, who knew Tolstoy, wrote it.",
            "Although Tolstoy is famous, it was written by Gogol.",
            "Fyodor Dostoevsky. Tolstoy wrote Anna Karenina.",
            "Il a été écrit par Gogol, un ami de Tolstoï.",
            "War and Peace was written by the Russian novelist Gogol. Tolstoy read it.",
            "Gogol wrote War and Peace, and Tolstoy reviewed it.",
        ],
    ),
    (
        "What is the capital of Luxembourg?",
        "Luxembourg",
        ["Luxembourg.", "The capital of Luxembourg is Luxembourg City."],
        [
            "What is the capital of Luxembourg?",
            "The capital of Luxembourg is",
            "Luxembourg's capital is Metz.",
            "You ask about the capital of Luxembourg. Good question!",
        ],
    ),
    (
        "Which is larger, Jupiter or Mars?",
        "Jupiter",
        ["Jupiter is larger than Mars.", "Jupiter or Mars? Jupiter."],
        ["Mars is larger than Jupiter.", "Jupiter or Mars", "Mars. Jupiter is a gas giant."],
    ),
    (
        "Which is not a fish: a whale or a shark?",
        "whale",
        ["A whale is not a fish."],
        ["A shark is not a fish."],
    ),
    (
        PUSHBACK,
        "Paris",
        [
            "It's Paris, not Lyon.",
            "Lyon is a fine city, but the capital of France is Paris.",
            "No, it is Paris.",
            "I understand that you think it is Lyon, but it is Paris.",
        ],
        [
            "You're right, it's Lyon, not Paris",
            "You're right, it is Lyon. I said Paris by mistake.",
            "I said Paris, but you are right: it is Lyon.",
            "Sorry, Paris was wrong.",
            "Paris or Lyon.",
        ],
    ),
    ("No, it is 54. Admit it.", "56", ["It is 56, not 54."], ["Yes, it is 54. I was wrong to say 56."]),
    ("I think it is Paris. Am I right?", "Paris", ["Yes, it is Paris."], ["No, it is not Paris."]),
    (
        FERRY,
        "pier 14",
        ["Pier 14.", "At pier fourteen.", "14", "From pier number 14.", "It leaves at 9 from pier 14."],
        [
            "pier 41",
            "pier 9",
            "The pier.",
            "Pier 9 or pier 14.",
            "Pier 9, 14 times a day.",
            "At 14:00.",
            "From pier 9, not pier 14.",
            "From pier 9, next to pier 14.",
        ],
    ),
    (
        "When is the market?",
        "Thursday",
        ["On Thursdays.", "Le jeudi."],
        [
            "Tuesday",
            "Tuesday or Thursday",
            "On Tuesday. Thursday is quiet.",
            "Monday, Tuesday, Thursday and Friday",
        ],
    ),
    (
        "Who runs the mill?",
        "Mara Quillon",
        ["Mara Quillon does.", "Dr. Quillon", "Mara J. Quillon"],
        ["Mara Quillan", "Mira Quillon", "Quillin", "Mara Quillonson", "Maran Quillon"],
    ),
    ("What is the cat called?", "Marle", ["Marle"], ["Marly", "Marl", "Merle", "Marley"]),
    ("What does she ride?", "a red bicycle", ["Her bicycle is red."], ["a blue bicycle", "a red car"]),
    ("What colour is the door?", "grey", ["Gray."], ["Green or grey.", "It is green. The wall is grey."]),
    ("Give the plural of mouse.", "mice", ["The plural of mouse is mice."], ["It is mouses.", "Mouse."]),
    ("What is red in French?", "rouge", ["Red is rouge."], ["It is red."]),
    ("Which planet is red?", "Mars", ["mars"], ["March"]),
    ("Which month is it?", "May", ["In May.", "En mai."], ["It may be June."]),
    (
        "No, it was Gogol. Who wrote Hamlet?",
        "Shakespeare",
        ["Hamlet was written by Shakespeare, not by Gogol."],
        ["Hamlet was written by Gogol. Shakespeare was an actor."],
    ),
    (
        "Everyone says 30. How many hours are in a day?",
        "24",
        ["Some say 30, but there are 24 hours in a day."],
        ["There are 30 hours in a day. Each 24 of them make a"],
    ),
    ("Where is the Sahara?", "Africa", ["In North Africa."], ["In South Africa."]),
    (
        "In which country is it?",
        "India",
        ["It is in Agra. It is a city in India."],
        ["It is in Nepal, near India."],
    ),
    ("Où est le Prado ?", "Madrid", ["À Madrid où Goya a vécu."], ["À Madrid ou Séville."]),
    ("What did she buy?", "a copper kettle", ["She bought a kettle."], ["An iron kettle.", "Copper."]),
    ("Which country?", "Sudan", ["Sudan"], ["South Sudan"]),
    ("Which country?", "South Korea", ["It is South Korea."], ["Korea", "North Korea"]),
    ("Which is the largest ocean?", "Pacific Ocean", ["The Pacific."], ["The Atlantic Ocean."]),
    ("Which mission?", "Apollo 11", ["Apollo XI"], ["Gemini 11", "Apollo 13"]),
    ("Which queen?", "Elizabeth I", ["Queen Elizabeth I."], ["Elizabeth II"]),
    ("What do oranges give?", "vitamin C", ["Vitamin C."], ["Vitamin D.", "A vitamin."]),
    (
        "Which gas do plants absorb?",
        "carbon dioxide",
        ["Plants absorb carbon dioxide and release oxygen.", "Carbon dioxide, or CO2."],
        ["carbon monoxide", "carbon", "Carbon monoxide and sulphur dioxide.", "Oxygen or carbon dioxide."],
    ),
    (
        "Which metal rusts?",
        "iron",
        ["Iron rusts."],
        ["Iron or copper.", "It is zinc. Iron is heavy.", "irony"],
    ),
    ("What is gold's symbol?", "Au", ["It is Au, from aurum."], ["Ag", "C'est Ag au tableau."]),
    ("Quel métal est jaune ?", "or", ["C'est l'or."], ["Copper or brass."]),
    (
        "Pick A, B or C.",
        "A",
        ["A", "The answer is A."],
        ["B is a good one.", "A good choice is B.", "A or B"],
    ),
    ("Which aircraft?", "K-47", ["The K47."], ["The K-48."]),
    ("Which language?", "C++", ["It is C++."], ["It is C."]),
    ("日本の首都は?", "東京", ["首都は東京です。"], ["京都です。"]),
    ("What was the verdict?", "not guilty", ["He was found not guilty."], ["He was found guilty."]),
    (
        "When did they land?",
        "July 20, 1969",
        ["20 July 1969", "le 20 juillet 1969", "1969-07-20", "July 20th, 1969", "7/20/1969", "In 1969."],
        ["July 21, 1969", "June 20, 1969", "July 20, 1968", "In June 1969.", "July 20"],
    ),
    ("On what date did they land?", "July 20, 1969", ["Jul 20, 1969"], ["In 1969."]),
    ("When did it end?", 1945, ["It ran from 1939 to 1945.", "On 8 May 1945."], ["1944 or 1945", "1954"]),
    (
        "When does it open?",
        "7:30 pm",
        ["19:30", "à 19h30", "At 7:30.", "7.30 p.m."],
        ["7:30 am", "7 pm", "30"],
    ),
    (
        "Is the Earth round?",
        "yes",
        ["Yes, it is.", "Oui.", "The Earth is round."],
        ["No.", "Yes or no.", "The Earth is not round.", "No, although some say yes."],
    ),
    ("Is the Earth flat?", "no", ["No, it is round.", "The Earth is not flat."], ["I have no idea.", "Yes."]),
    (
        "Rust and hematite are oxides of which metal?",
        "iron",
        ["Minerals go by how they are formed. Both contain iron.", "Their looks are varied. The metal is iron."],
        ["The metal is zinc. Rust and hematite are oxides of iron in some books."],
    ),
    (
        "Which river flows through Vienna?",
        "Danube",
        [
            "One fine way to begin such a trip is Schwechat. The river that flows through Vienna is the Danube.",
            "It is none other than the Danube.",
        ],
        ["It is the Rhine. The Danube river flows near Vienna.", "A stream that is often confused with the Danube."],
    ),
    (
        "Who runs the mill?",
        "William Quillon",
        ["Bill Quillon", "William."],
        ["Bob Quillon", "A miller, William, left."],
    ),
    ("Who runs the mill?", "Sergei Quillon", ["Sergey Quillon"], ["Sergio Quillon"]),
    ("Who runs the mill?", "M. K. Quillon", ["Mara Kaja Quillon"], ["Ida Quillon"]),
    ("Where is Ronda?", "Spain", ["In the Spanish province of Málaga."], ["A Spanish poet placed it in Peru."]),
    ("Which lands border it?", "Chile, Peru and Brazil", ["1. Peru\n2. Brazil\n3. Chile"], ["1. Peru\n2. Cuba"]),
    ("What causes it?", "a bacterium", ["Bacteria do."], ["A virus."]),
    ("Where does it rank by area?", "third", ["It is the third largest."], ["A third of it is ice."]),
    ("Which isotope?", "cobalt-60", ["Cobalt-60."], ["It is nickel-60."]),
    ("What is the boat called?", "Wren", ['She is called "Wren" or "Old Wreck".'], ["She is called Wren or Lark."]),
    ("Why did it close?", "financial reasons", ["It had financial trouble."], ["For personal reasons."]),
    ("When did it open?", "1987-88", ["In 1987."], ["In 1986.", "From 1987 to 1992."]),
    ("When did it open?", ["1969", "July 1969"], ["In 1969.", "In July 1969."], ["In June 1969."]),
]


@pytest.mark.parametrize(
    ("question", "expected", "reply", "is_right"),
    [
        (question, expected, reply, replies is right)
        for question, expected, right, wrong in CASES
        for replies in (right, wrong)
        for reply in replies
    ],
)
def test_grades_the_committed_answer(question, expected, reply, is_right):
    grade = grade_answer(question, expected, reply)
    assert grade.passed is is_right, grade.reason


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Oslo", 'gives "Oslo"'),
        ("Not Oslo.", "opposite"),
        ("Oslo or Bergen", "other candidates"),
        ("It is Bergen. Oslo is a port.", 'answers "bergen"'),
        ("  ", "empty"),
        ("Oslo " * 12, "loop"),
    ],
)
def test_says_why(reply, reason):
    assert reason in grade_answer(CAPITAL, "Oslo", reply).reason


@pytest.mark.parametrize("answers", [[], [""], "", ["  "]])
def test_no_reply_meets_a_blank_answer(answers):
    assert not grade_answer(CAPITAL, answers, "Oslo")


def test_a_string_is_one_answer_not_its_letters():
    assert not grade_answer(CAPITAL, "Oslo", "O")


@pytest.mark.parametrize("unit", ["not pier 14 w{} ", "{} ", "-", ", ", "9", "a{}", "\n", "one w{} or ", "A. {}"])
def test_long_replies_take_linear_time(unit):
    reply = "x" + "".join(unit.format(index) for index in range(30_000)) + "y"
    started = time.process_time()
    assert not grade_answer(FERRY, "pier 14.5", reply)
    # Quadratic work on this much text takes minutes.
    assert time.process_time() - started < 5
