"""Train fc-edge models: `train(frame, horizon=12, out="model.onnx")`."""

from fc_trainer.api import train

__all__ = ["train"]
