"""An agent's question as text for the user's terminal."""

from moorage.cli.printing import printable
from moorage.protocol.agents import Choice, Question


def question_text(question: Question) -> str:
    lines = [*question.text.split("\n"), *map(_choice_line, question.choices)]
    if question.cut:
        lines.append("This may be only part of the question. Read it in its terminal.")
    return "".join(printable(line) + "\n" for line in lines)


def _choice_line(choice: Choice) -> str:
    detail = "answer with your own text" if choice.takes_text else choice.detail.strip("()")
    return f"{choice.key}. {choice.label}" + (f" ({detail})" if detail else "")
