"""From a Model to a verified ONNX file."""
