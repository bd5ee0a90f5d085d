"""The families, by the names that `--family` takes."""

from fc_trainer.families.bigru import BiGRU
from fc_trainer.families.cnn import CNN
from fc_trainer.families.cnn_gru import CNNGRU
from fc_trainer.families.encoder_decoder import EncoderDecoder
from fc_trainer.families.filters import LinearFamily
from fc_trainer.families.mlp import MLP
from fc_trainer.families.naive import fit_naive
from fc_trainer.families.plain import Plain
from fc_trainer.families.protocol import Family
from fc_trainer.families.sarima import fit_sarima
from fc_trainer.families.var import fit_var
from fc_trainer.families.varima import fit_varima

NETWORKS: dict[str, Family] = {
    "gru": Plain("GRU"),
    "lstm": Plain("LSTM"),
    "bigru": BiGRU(),
    "rnn": Plain("RNN"),
    "mlp": MLP(),
    "cnn": CNN(),
    "cnn-gru": CNNGRU(),
    "encoder-decoder": EncoderDecoder(),
}
LINEAR: dict[str, LinearFamily] = {
    "var": fit_var,
    "varima": fit_varima,
    "sarima": fit_sarima,
    "seasonal-naive": fit_naive,
}
