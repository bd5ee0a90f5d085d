"""The families of networks, by the names that `--family` takes."""

from fc_trainer.families.plain import Plain
from fc_trainer.families.protocol import Family

NETWORKS: dict[str, Family] = {"gru": Plain("GRU"), "lstm": Plain("LSTM"), "rnn": Plain("RNN")}
