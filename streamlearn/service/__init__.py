"""The long-running shell around the pipeline. It is three processes, so that none waits on another.

    link: broker to journal  <->  main: journal to states and checkpoints  <->  job: the structure

The job's process keeps its model, and so answers questions too.
Threads would not do. While the pipeline runs Python, as it does when numba compiles, a thread that
reads a socket gets the interpreter back only every 5 ms, and a burst would overflow the broker.

Nothing is lost because things happen in this order:
1. `scribe` commits a message to the journal, and only then acknowledges it.
2. `learner` reads it from the journal, in the same way when it is new as after a restart.
3. `keeper` writes a checkpoint. The journal is trimmed up to the checkpoint before that one.
4. A graph, change or alert is saved, and only then published. It stays until the broker has it.
"""
