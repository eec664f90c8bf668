"""Corpora, conditions, folds, trials and error rates: what every study is made from."""
