"""Checking a rig before the show: the doctor, the demo and calibration."""
