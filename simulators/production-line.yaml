# A stamping line. Blanks go from a feeder through a press, along a conveyor through a curing
# oven, to a packer. A stop travels down the line, and a chiller takes the press's heat away.
#
#   feeder -> press -> conveyor -> packer
#               |          '-----> oven
#               '-> coolant <-> chiller

step: 10s
duration: 1d

processes:
  feeder:
    states:
      feeding: {lasts: 5m}
      reloading: {lasts: 100s}
    sensors:
      blanks_per_min: {reads: {feeding: 42, reloading: 0}, noise: 1.5, limits: [0, 60], decimals: 0}

  press:
    states:
      stamping: {lasts: 6m, spread: 1}
      jammed: {lasts: 70s, then: stamping}
      starved: {lasts: 10s, then: stamping}
    influences:
      - {source: feeder, when: reloading, after: 30s, holds: starved, chance: 0.9}
    sensors:
      current_a: {reads: {stamping: 64, jammed: 9, starved: 12}, noise: 2.5, decimals: 1}
      vibration_mm_s: {reads: {stamping: 7.1, jammed: 1.0, starved: 1.2}, noise: 0.3, loss: 0.01}

  conveyor:
    states:
      moving: {lasts: 8m, spread: 1}
      blocked: {lasts: 1m, then: moving}
      waiting: {lasts: 10s, then: moving}
    influences:
      - {source: press, when: [jammed, starved], after: 50s, holds: waiting, chance: 0.9}
    sensors:
      speed_m_min: {reads: {moving: 18, blocked: 0, waiting: 0}, noise: 0.4, limits: [0, 25]}

  packer:
    states:
      packing: {lasts: 7m}
      changing_box: {lasts: 40s, then: packing}
      idle: {lasts: 10s, then: packing}
    influences:
      - {source: conveyor, when: [blocked, waiting], after: 80s, holds: idle, chance: 0.9}
    sensors:
      status: {reports: on_change}
      air_l_min: {reads: {packing: 310, changing_box: 120, idle: 35}, noise: 12, decimals: 0}

  oven:
    level: {typical: 185, inertia: 1m, noise: 0.8}
    influences:
      - {source: conveyor, when: moving, after: 20s, adds: -9}  # cold parts draw its heat
    sensors:
      temperature_c: {noise: 0.15, decimals: 1}

  coolant:
    level: {typical: 27, inertia: 3m, noise: 0.5}
    influences:
      - {source: press, when: stamping, after: 40s, adds: 9}
      - {source: chiller, when: cooling, after: 30s, adds: -14}
    sensors:
      temperature_c: {noise: 0.05}
      return_c: {offset: 3.5, noise: 0.2, decimals: 1, reports: irregularly, every: 30s}

  chiller:
    states: {standby: {}, cooling: {}}
    influences:
      - {source: coolant, above: 30, after: 20s, holds: cooling}
      - {source: coolant, below: 28, after: 20s, holds: standby}
    sensors:
      power_kw: {reads: {standby: 0.6, cooling: 11.5}, noise: 0.15}
