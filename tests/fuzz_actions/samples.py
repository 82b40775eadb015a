"""Define the text and files that the fuzzer types, pastes and opens."""

NUMBERS = ["0", "1", "-1", "3", "0.01", "0.3", "0.9", "30", "1e-12", "1e6", "1e12", "-1e30", "4,4"]
STRINGS = ["", " ", "A", "Cat", "猫", "<b>&amp;", "=1+1", "{x} %s", "a/b\\c", "..", "w" * 300]
INVALID_NUMBERS = ["nan", "inf", "1e999", "x", ""]
MATRICES = [
    "[[1, 2, 3], [4, 5, 6], [7, 8, 1e90]]",
    "1 0 0\n0 1 0",
    "[1.1, 0.9, 0.5]",
    "3\n1e200\n0",
]
TABLES = {
    "plain.csv": "age,salary,bought\n25,30000,no\n30,41000,no\n50,90000,yes\n45,,yes\n",
    "tiny.tsv": "".join(f"{n}e-6\t{1e9 + n * n}\t{n % 3}\n" for n in range(20)),
    "flat.txt": "1 1 a\n1 1 b\n1 1 a\n",
    "single.csv": "x,y,c\n1e20,-1e-20,only\n",
    "wide.csv": "id,p,q,r,kind\n"
    + "".join(f"{n},{n % 7},{n % 5},{n / 3},k{n % 32}\n" for n in range(64)),
    "empty.csv": "",
    "cut.json": '{"version": ',
    "lesson.toml": "title = 3",
}
LESSON = """
version = 2
title = "Quiz"
[[step]]
text = "{m} points, and J = {J}."
data = "plain.csv"
show = ["points", "network"]
controls = ["lr", "degree", "temperature", "panel"]
[step.challenge]
goal = [{ number = "m", at_least = 4, at_most = 9, say = "{m}" }, { number = "J", below = 1 }]
solution.data = "xor"
"""
TEXT_FILES = TABLES | {
    "quiz.toml": LESSON,
    "weights.csv": "class,w1,w2,b\nA,1,0,0\nB,0,1,0\nC,-1,-1,1\n",
    "losses.csv": "step,loss\n0,1.1\n1,0.9\n2,0.5\n",
}
FILES = {name: text.encode() for name, text in TEXT_FILES.items()}
FILES["gbk.csv"] = "身高,体重,类别\n1,2,猫\n3,1,狗\n4,4,猫\n".encode("gbk")
FILES["cp1251.csv"] = "рост,вес,вид\n1,2,кот\n3,1,пёс\n".encode("cp1251")
