need python3
