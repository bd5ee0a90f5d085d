"""The families, by the names that `--family` takes."""

from fc_trainer.families.filters import LinearFamily
from fc_trainer.families.naive import fit_naive
from fc_trainer.families.plain import Plain
from fc_trainer.families.protocol import Family
from fc_trainer.families.var import fit_var

NETWORKS: dict[str, Family] = {"gru": Plain("GRU"), "lstm": Plain("LSTM"), "rnn": Plain("RNN")}
LINEAR: dict[str, LinearFamily] = {"var": fit_var, "seasonal-naive": fit_naive}
