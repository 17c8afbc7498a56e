"""Times and checks a KernelBench solution from another process, in another box.

The judge is trusted. The worker shares its process with the solution, so the judge
believes nothing that it says: it only learns from it where to look.
"""
