# A village's water supply. A borehole pump keeps a reservoir full, and a booster lifts its water
# to a tower; each runs between two levels. Starting the booster sometimes trips a surge alarm.

step: 1m
duration: 7d

processes:
  households:  # No sensors, so it is a driver. m³/h.
    level:
      daily: {0: 12, 5: 10, 7.5: 52, 11: 32, 16: 30, 19: 48, 22: 24}
      weekend: {0: 14, 6: 10, 10: 50, 14: 36, 19: 44, 22: 26}
      inertia: 20m
      noise: 5
      limits: [0, 120]

  borehole_pump:
    states: {stopped: {}, running: {}}
    influences:
      - {source: reservoir, below: 2.6, after: 2m, holds: running}
      - {source: reservoir, above: 3.4, after: 2m, holds: stopped}
    sensors:
      current_a: {reads: {stopped: 0, running: 31}, noise: 0.4, limits: [0, 50], decimals: 1}
      running: {reads: {stopped: false, running: true}, reports: on_change}

  turbidity:
    level: {typical: 0.3, inertia: 12m, noise: 0.06, limits: [0, 10]}
    influences:
      - {source: borehole_pump, when: running, after: 9m, adds: 0.5}  # it stirs up silt
    sensors:
      ntu: {noise: 0.02, reports: irregularly, every: 3m}

  reservoir:
    level: {typical: 3, accumulates: 1h, noise: 0.03, limits: [0, 4]}
    influences:
      - {source: borehole_pump, when: running, after: 4m, adds: 1.9}  # metres an hour
      - {source: booster, when: running, after: 1m, adds: -1.5}
    sensors:
      level_m: {noise: 0.004, decimals: 3}

  booster:
    states: {stopped: {}, running: {}}
    influences:
      - {source: tower, below: 4.2, after: 1m, holds: running}
      - {source: tower, above: 5.0, after: 1m, holds: stopped}
    sensors:
      status: {reports: on_change}
      flow_m3_h: {reads: {stopped: 0, running: 90}, noise: 1.5, limits: [0, 150], decimals: 1}

  surge_alarm:
    states:
      quiet: {lasts: 3d, spread: 1}
      tripped: {lasts: 1m}
    influences:
      - {source: booster, when: running, after: 2m, starts: tripped, chance: 0.2}
    sensors:
      active: {reads: {quiet: false, tripped: true}, reports: on_change}

  tower:
    level: {typical: 4.6, accumulates: 1h, noise: 0.03, limits: [0, 6]}
    influences:
      - {source: booster, when: running, after: 3m, adds: 3.6}
      - {source: households, gain: -0.04}
      - {source: irrigation, when: watering, after: 2m, adds: -1}
    sensors:
      level_m: {noise: 0.005, decimals: 3, loss: 0.01}
      high_float: {above: 4.95, reports: on_change}

  irrigation:
    states:
      shut: {lasts: 2h, daily: {4: 0.2, 6: 1, 20: 1, 22: 0.2}}
      watering: {lasts: 30m}
    sensors:
      valve: {reports: on_change}

  district_meter:
    level: {noise: 0.8, limits: [0, 200]}
    influences:
      - {source: households, gain: 1}
      - {source: irrigation, when: watering, after: 1m, adds: 25}
    sensors:
      today_m3: {counts: {per: 1h, resets_every: 1d}}

  mains_pressure:
    level: {typical: 3.6, inertia: 2m, noise: 0.015}
    influences:
      - {source: tower, gain: 0.098}  # a metre of water, felt at once
      - {source: households, curve: {0: 0, 40: -0.1, 80: -0.4}}
    sensors:
      bar: {noise: 0.003, decimals: 3, reports: on_change, deadband: 0.01}
