"""The systems of the two papers, with the figures that were published for them, in per cent."""

ERZIN_SNRS_DB = (None, 25, 20, 15, 10, 7, 5)

# Erzin, Yemez and Tekalp (2005): equal error rates at each level of noise, on 50 people of MVGL-AVD.
ERZIN = {
    "II": {
        "A": (2.4, 2.5, 3.7, 6.1, 11.0, 18.9, 26.5),
        "F": (8.4,) * 7,
        "L": (18.0,) * 7,
        "AL": (15.6, 15.8, 15.8, 16.2, 16.4, 16.7, 16.7),
        "ALms": (13.5, 13.8, 13.8, 13.8, 14.9, 15.3, 15.4),
    },
    "III": {
        "A + F": (1.9, 2.0, 2.6, 3.8, 6.6, 8.5, 11.9),
        "A ⊕ F": (0.5, 1.0, 1.1, 1.2, 3.2, 5.2, 8.2),
        "A + L": (8.0, 8.2, 8.7, 9.3, 11.6, 16.8, 22.5),
        "A ⊕ L": (5.6, 6.0, 7.2, 9.2, 11.4, 16.7, 22.1),
        "A + AL": (7.3, 7.5, 7.4, 7.8, 10.3, 14.9, 16.4),
        "A ⊕ AL": (5.0, 5.2, 6.0, 6.9, 8.9, 13.1, 15.9),
        "A + ALms": (6.1, 6.4, 6.4, 7.1, 9.9, 15.5, 18.2),
        "A ⊕ ALms": (4.6, 4.7, 5.4, 6.3, 8.7, 13.6, 17.1),
        "F + ALms": (5.8, 5.9, 5.9, 5.8, 6.5, 6.7, 6.9),
        "F ⊕ ALms": (2.9, 3.0, 3.2, 3.4, 3.6, 3.8, 3.9),
        "product": (1.1, 1.1, 1.1, 1.3, 1.7, 2.8, 4.3),
        "A ⊕ F ⊕ ALms": (0.7, 0.7, 0.7, 1.0, 1.4, 2.2, 3.5),
    },
    "IV": {
        "modified-max": (1.8, 1.8, 2.6, 4.9, 6.4, 7.0, 9.0),
        "fixed-cascade": (2.3, 2.2, 2.5, 3.3, 5.3, 7.4, 12.6),
        "A • F • ALms": (1.4, 1.5, 1.7, 1.9, 2.5, 3.9, 6.3),
        "A • F": (0.8, 0.8, 0.8, 1.5, 2.6, 4.5, 7.9),
        "rws": (0.4, 0.6, 0.6, 1.0, 1.6, 1.9, 2.6),
        "M0 • A • F": (0.3, 0.3, 0.4, 0.5, 1.2, 2.1, 4.5),
        "M0 • M1 • A • F": (0.2, 0.2, 0.3, 0.4, 1.1, 2.1, 4.3),
        "adaptive-cascade": (0.2, 0.2, 0.3, 0.6, 1.0, 1.6, 2.3),
    },
}

# Chaudhari, Ramaswamy, Potamianos and Neti (2003), on 100 people: identification error (Table 1),
# then correct, inconclusive and wrong after verification (Table 2).
CHAUDHARI = {
    "gmm-a": (2.01, 97.94, 0.23, 1.83),
    "gmm-v": (10.95, 88.74, 0.85, 10.41),
    "gmm-av": (9.28, 90.61, 0.38, 9.01),
    "time-varying": (0.40, 99.25, 0.40, 0.35),
}


def identify_then_verify(stream: str) -> str:
    return f"{stream}-id → {stream}"
