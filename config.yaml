# streamlearn reads this file from the directory that it is started in, or from --config.
# These are the defaults, so any line can go. Every setting is in docs/configuration.md.

broker: mqtt://localhost:1883  # Log in with STREAMLEARN_USERNAME and STREAMLEARN_PASSWORD.
subscribe: ["#"]               # The topic filters that carry readings.
prefix: streamlearn            # Results go to streamlearn/graph, streamlearn/state/...
http: auto                     # The web view, on loopback; or HOST:PORT, or off.

step: auto                     # The time grid, such as 60s. auto takes it from the readings.
max_delay: auto                # The longest delay to look for, such as 10m.
history: 20160                 # How much to learn from: a number of steps, or a time such as 14d.
relearn_every: auto            # Such as 60s. auto is a minute, or longer where a job is costly.

# inputs:
#   sensors:
#     "boiler/temperature": {valid: [0, 150]}
#     "*/energy": {kind: counter}

# names:                    # Your own names for states: by what they read, or by label
#   pump: {running: {current: 14}, idle: s1}

# knowledge:
#   uninfluenced: [weather]
#   forbidden:
#     - {source: tank, target: pump}
