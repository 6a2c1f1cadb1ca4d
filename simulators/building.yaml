# A meeting room in an office. People bring carbon dioxide, heat and light; a fan and a radiator
# answer back. The sun, which nothing measures, both warms the air outside and feeds the panels.

step: 1m
duration: 7d

processes:
  sun:  # No sensors, so it is a driver. W/m², and its noise is passing cloud.
    level:
      daily: {5: -9000, 6: 0, 13: 650, 20: 0, 21: -9000}  # far below its limit all night
      inertia: 30m
      noise: 110
      limits: [0, 1000]

  outside:
    level: {typical: 9, daily: {5: -4, 15: 4}, inertia: 90m, noise: 2}
    influences:
      - {source: sun, gain: 0.012, after: 10m}
    sensors:
      temperature_c: {noise: 0.05, decimals: 1, every: 5m}

  solar_panels:
    level: {noise: 0.05, limits: [0, 12]}
    influences:
      - {source: sun, gain: 0.012}
    sensors:
      power_kw: {loss: 0.01}

  meeting_room:
    states:
      empty: {lasts: 35m, daily: {7: 0, 9: 1, 17: 1, 20: 0}, weekend: {8: 0, 12: 0.15, 16: 0}}
      in_use: {lasts: 35m}
    sensors:
      presence: {reads: {empty: false, in_use: true}, reports: on_change}
      sound_db: {reads: {empty: 33, in_use: 56}, noise: 4, decimals: 0}

  lights:
    states:
      dark: {lasts: 8h, spread: 1}  # cleaners and guards come by too
      lit: {lasts: 6m, spread: 0.2}
    influences:
      - {source: meeting_room, when: in_use, holds: lit, chance: 0.9}  # within the minute
    sensors:
      power_w: {reads: {dark: 2, lit: 210}, noise: 0.6, decimals: 0, reports: on_change, deadband: 5}

  air:
    level: {typical: 450, inertia: 25m, noise: 15, limits: [400, 5000]}
    influences:
      - {source: meeting_room, when: in_use, after: 3m, adds: 1000}
      - {source: fan, when: boost, after: 2m, adds: -600}
      - {source: window, when: open, after: 1m, adds: -350}
    sensors:
      co2_ppm: {noise: 4, decimals: 0}

  fan:
    states: {trickle: {}, boost: {}}
    influences:
      - {source: air, above: 900, after: 2m, holds: boost}
      - {source: air, below: 750, after: 2m, holds: trickle}
    sensors:
      flow_m3_h: {reads: {trickle: 90, boost: 520}, noise: 10, decimals: 0}

  window:
    states:
      shut: {lasts: 2h, spread: 1, daily: {7: 0, 8: 1, 18: 1, 19: 0}, weekend: {0: 0}}
      open: {lasts: 15m}
    sensors:
      contact: {reports: on_change}

  room_temperature:
    level: {typical: 17.5, inertia: 50m, noise: 0.2}
    influences:
      - {source: radiator, when: heating, after: 6m, adds: 6}
      - {source: meeting_room, when: in_use, after: 4m, adds: 2}
      - {source: window, when: open, after: 2m, adds: -5}
    sensors:
      wall_c: {noise: 0.02}
      desk_c: {offset: 0.4, noise: 0.03, decimals: 1, reports: on_change, deadband: 0.2}

  radiator:
    states: {closed: {}, heating: {}}
    influences:
      - {source: room_temperature, below: 20.3, after: 2m, holds: heating}
      - {source: room_temperature, above: 21.2, after: 2m, holds: closed}
    sensors:
      valve_pct: {reads: {closed: 0, heating: 100}, reports: on_change}

  heat_pump:  # It serves the whole building: it heats on cold days and cools on warm ones.
    level: {typical: 3, inertia: 10m, noise: 0.3, limits: [0, 30]}
    influences:
      - {source: outside, after: 20m, curve: {-5: 14, 11: 0, 14: 0, 30: 16}}
    sensors:
      power_kw: {noise: 0.1, reports: irregularly, every: 3m}
      energy_kwh: {counts: {per: 1h}, every: 15m}
