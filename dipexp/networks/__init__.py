"""The architectures, in plain PyTorch."""

from dipexp.networks.decoder import Decoder
from dipexp.networks.encoder_decoder import EncoderDecoder
from dipexp.networks.layers import Network
from dipexp.networks.modl import MoDL
from dipexp.networks.shrinkage import Shrinkage
from dipexp.networks.swin import SwinUNet
from dipexp.networks.unet import UNet

__all__ = ["Decoder", "EncoderDecoder", "MoDL", "Network", "Shrinkage", "SwinUNet", "UNet"]
