from empdyn.recovery.commands import recovery

if __name__ == "__main__":
    recovery()
