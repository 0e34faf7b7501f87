"""A MuJoCo tabletop with an arm, a gripper and a camera."""
