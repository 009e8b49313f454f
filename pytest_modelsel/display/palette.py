"""The colours of the page and the plots, after Okabe and Ito's set for colour-blind readers."""

INK, GREY, FAINT = "#1b2430", "#5f6b7a", "#e3e7ec"
BLUE, SKY, VERMILION, ORANGE, GREEN = "#0072b2", "#8cc4e8", "#d55e00", "#e69f00", "#009e73"

#: Dark enough to be read as text on white.
OUTCOMES = {"fail": "#b8350b", "undecided": GREY, "pass": "#00704f"}

#: A colour and a marker for each true form.
TRUTHS = {
    "interaction": (GREEN, "^"),
    "nonlinear": (ORANGE, "D"),
    "linear": (BLUE, "s"),
    "noise": (GREY, "o"),
}
