"""The long-running shell around the pipeline. It is three processes, so that none waits on another.

    link: speaks to the broker  <->  main: runs the pipeline  <->  job: learns the structure

Threads would not do. While the pipeline runs Python, as it does when numba compiles, a thread that
reads a socket gets the interpreter back only every 5 ms, and a burst would overflow the broker.
"""
