"""The vocabulary and rules that every service shares. Nothing here touches a file, a clock or the network."""
