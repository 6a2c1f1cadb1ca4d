# Roads into a town with a stadium. Rain and matches crowd the junctions, and queues travel from
# one road to the next. In the second week the bridge is being repaired: the north junction's
# queues take longer to reach the high street, they spill onto the ring road, and the ring road's
# queues no longer reach the south junction.

step: 1m
duration: 14d

processes:
  commuters:  # No sensors, so it is a driver. 1 is the height of the morning rush.
    level:
      daily: {0: 0.1, 5: 0.1, 8: 1, 10: 0.5, 15: 0.55, 17.5: 0.95, 20: 0.35}
      weekend: {0: 0.15, 7: 0.1, 12: 0.55, 18: 0.5}
      inertia: 15m
      noise: 0.06

  weather:
    states:
      dry: {lasts: 3h, spread: 1}
      drizzle: {lasts: 40m, then: {dry: 2, downpour: 1}}
      downpour: {lasts: 20m, then: drizzle}
    sensors:
      sky: {reports: on_change}
      visibility_km:
        {reads: {dry: 18, drizzle: 8, downpour: 2.5}, noise: 0.7, decimals: 1, every: 5m}

  stadium:
    states:
      quiet: {lasts: 2h, daily: {11: 0, 12: 1, 19: 1, 20: 0}}  # nothing starts at night
      arriving: {lasts: 50m, spread: 0.2}
      match: {lasts: 105m, spread: 0.05}
      leaving: {lasts: 30m, spread: 0.2}
    sensors:
      turnstiles_per_min:
        reads: {quiet: 0, arriving: 240, match: 4, leaving: 400}
        noise: 5
        limits: [0, 600]
        decimals: 0
      gates_open:
        {reads: {quiet: false, arriving: true, match: false, leaving: true}, reports: on_change}

  car_park:
    level: {typical: 120, inertia: 25m, noise: 20, limits: [0, 900]}
    influences:
      - {source: stadium, when: [arriving, match], after: 2m, adds: 650}
    sensors:
      cars: {decimals: 0, reports: on_change, deadband: 2}

  crash:
    states:
      clear: {lasts: 12h, spread: 1}
      lane_closed: {lasts: 25m}
    influences:
      - {source: weather, when: downpour, after: 3m, starts: lane_closed, chance: 0.7, within: 1m}
    sensors:
      reported: {reads: {clear: false, lane_closed: true}, reports: on_change}

  motorway:
    level: {typical: 112, inertia: 4m, noise: 3, limits: [5, 130]}
    influences:
      - {source: commuters, curve: {0.5: 0, 0.8: -8, 1.1: -30}}
      - {source: weather, when: [drizzle, downpour], after: 2m, adds: -14}
      - {source: crash, when: lane_closed, after: 1m, adds: -50}
    sensors:
      speed_km_h: {noise: 1.2, decimals: 1, loss: 0.02}

  north_junction:
    states:
      flowing: {lasts: 90m, spread: 1}
      queueing: {lasts: 10m}
    influences:
      - {source: motorway, below: 75, after: 6m, holds: queueing, chance: 0.85}  # drivers turn off
      - {source: stadium, when: arriving, after: 4m, holds: queueing}
    sensors:
      occupancy_pct: {reads: {flowing: 14, queueing: 58}, noise: 6, limits: [0, 100], decimals: 0}
      wait_s: {reads: {flowing: 25, queueing: 140}, noise: 8, decimals: 0, every: 2m}

  high_street:
    level: {typical: 38, inertia: 5m, noise: 2.5, limits: [2, 50]}
    influences:
      - {source: commuters, gain: -8}
      - {source: north_junction, when: queueing, after: 5m, adds: -15, until: 7d}
      - {source: north_junction, when: queueing, after: 12m, adds: -15, from: 7d}
    sensors:
      speed_km_h: {noise: 1, decimals: 1}
      bus_speed_km_h: {scale: 0.8, noise: 2, decimals: 0, reports: irregularly, every: 6m}

  ring_road:
    states:
      flowing: {lasts: 2h, spread: 1}
      queueing: {lasts: 12m}
    influences:
      - {source: stadium, when: leaving, after: 8m, holds: queueing}
      - {source: north_junction, when: queueing, after: 9m, starts: queueing, chance: 0.8, from: 7d}
    sensors:
      journey_min: {reads: {flowing: 7, queueing: 16}, noise: 1.3, decimals: 1}

  south_junction:
    states:
      flowing: {lasts: 2h, spread: 1}
      queueing: {lasts: 8m}
    influences:
      - {source: commuters, above: 0.95, holds: queueing}
      - {source: ring_road, when: queueing, after: 7m, holds: queueing, chance: 0.8, until: 7d}
    sensors:
      queue_m: {reads: {flowing: 15, queueing: 180}, noise: 20, limits: [0, 400], decimals: 0}

  air_quality:
    level: {typical: 24, inertia: 20m, noise: 3, limits: [1, 400]}
    influences:
      - {source: south_junction, when: queueing, after: 3m, adds: 40}
    sensors:
      no2_ug_m3: {noise: 0.8, decimals: 1, every: 2m, loss: 0.05}
