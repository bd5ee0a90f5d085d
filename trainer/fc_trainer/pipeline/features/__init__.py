"""What a network sees at each row of its window and each step of the block. `inputs.py` lists the groups.

A simple forecast, the anchor, is made here: the encoder's first profile at the present level. The network says how to
depart from it.
"""
