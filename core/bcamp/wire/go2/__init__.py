"""The Go2's protocol: DDS topics, and the motion switcher through which its motors change hands."""
