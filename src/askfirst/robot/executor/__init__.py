"""The diffusion policy that turns an instruction and the camera's picture into motion."""
