# Invented messages in each family's format, model-written and model-labelled.
# send: [topic, payload, seconds after 2026-03-11T08:00:00Z, retained]. A payload that is not text is
# sent as JSON. get: "process|sensor=value", then "@seconds" if the reading has its own time.

plain, an object and a bare value share a process:
  send: [[plant/pump, {current: 9}], [plant/pump/running, "ON"], [plant/a/pump/mode, auto]]
  get: [pump|current=9, pump|running=True, a/pump|mode=auto]
plain, short topics are processes by themselves:
  send: [[sensors/pump, "1"], [sensors/tank, "2"], [boiler, {bar: 3}], [fan, "4"]]
  get: [pump|value=1, tank|value=2, boiler|bar=3, fan|value=4]
plain, nested objects and arrays:
  send: [[site/m, {motor: {amps: [3, 4], hot: false}, empty: {}}], [site/n/xyz, [1, 2]]]
  get: [m|motor.amps.0=3, m|motor.amps.1=4, m|motor.hot=False, n|xyz.0=1, n|xyz.1=2]
plain, one bad field never costs the others:
  send: [[site/m, '{"a":NaN,"b":-Infinity,"c":1e999,"d":ovf,"e":"nan \"nan\"","f":2}']]
  get: [m|a=None, m|b=None, m|c=None, m|d=None, 'm|e=nan "nan"', m|f=2]
plain, a byte-order mark and JSON Lines:
  send: [[site/m, "\ufeff{\"a\":1}\n{\"a\":2}\n"]]
  get: [m|a=1, m|a=2]
plain, truncated JSON and markup:
  send: [[site/m, '{"a":1,"b":'], [site/m/x, "<a>1</a>"], [site/m/x, ""], [site/m/x, "\0\x05"]]
  get: []
plain, a batch of rows:
  send:
    - [site/m, [{ts: 1773215990, a: 1}, {ts: 1773215995, a: 2}]]
    - [site/n, {rows: [{ts: 1773215990, id: 7, a: 1}, {ts: 1773215995, id: 8, a: 2}]}]
  get: [m|a=1@-10, m|a=2@-5, n|rows.a=1@-10, n|rows.a=2@-5]
plain, a batch of columns or of pairs:
  send:
    - [site/m, {time: [1773215990, 1773215995], a: [1, 2]}]
    - [site/n, {a: [[1773215990000, 1], [1773215995000, 2]]}]
  get: [m|a=1@-10, m|a=2@-5, n|a=1@-10, n|a=2@-5]
plain, values wrapped with a unit, a time and a quality:
  send: [[site/m, {a: {value: 1, unit: C, ts: 1773215990}, b: {v: 0, q: false}, air: {quality: bad}}]]
  get: [m|b=None, m|air.quality=bad, m|a=1@-10]
plain, named records:
  send:
    - [site/m, {data: [{id: 2, value: 5}, {name: x, type: temp, value: 6}]}]
    - [site/m, {sensor: flow, value: 7}]
    - [site/m, {id: 9911, value: 8}]
  get: [m|data.2=5, m|data.x.temp=6, m|flow=7, m|value=8]
plain, devices that share a topic stay apart:
  send: [[site/all, {device_id: a, t: 20}], [site/all, {device_id: b, t: 21}], [site/c, {device: c, t: 1}]]
  get: [all|t=20, site/all/b|t=21, c|t=1]
plain, none is a word, but for Python's way to print no value:
  send: [[s/m, {alarm: none}], [s/m/preset, none], [s/m/level, None]]
  get: [m|alarm=none, m|preset=none, m|level=None]
plain, a list of devices:
  send: [[site/all, [{id: a, rpm: 1}, {id: b, rpm: 2}]]]
  get: [site/all/a|rpm=1, site/all/b|rpm=2]
plain, units are dropped and labels kept:
  send: [[s/m/a, 21.5°C], [s/m/b, "40 %"], [s/m/c, 3D_PROBE], [s/m/d, 2B], [s/m/e, '"7"'], [s/m/f, "1_2"]]
  get: [m|a=21.5, m|b=40, m|c=3D_PROBE, m|d=2B, m|e=7, m|f=1_2]
plain, dates are no categories:
  send: [[site/m, {started: "2026-03-01 10:00:00", a: 1}], [site/m/clock, "10:00:00"]]
  get: [m|a=1]
plain, commands:
  send: [[s/m/set, {a: 1}], [s/m/cmd/speed, "3"], [cmd/s/m, "1"], [$SYS/broker/uptime, "5"]]
  get: []
plain, a last will takes a device and what is under it:
  send:
    - [s/m/a, "1"]
    - [s/m/x/a, "1"]
    - [s/mm/a, "1"]
    - [s/m/status, online]
    - [s/m/status, running]
    - [s/m/status, offline, 1, true]
    - [s/unheard/status, offline]
  get: [m|a=1, m/x|a=1, mm|a=1, m|status=running, m|=None, m/x|=None]
plain, a plant's own valves are not ESPHome's:
  send: [[plant/valve/v1/state, open], [plant/valve/v2/state, closed]]
  get: [valve/v1|state=open, valve/v2|state=closed]

streamlearn, its own output and another instance's:
  send:
    - [streamlearn/x/y, "1"]
    - [other/graph, {directed: true, nodes: [], edges: []}]
    - [other/graph/changes, {version: 2, added: [], removed: []}]
    - [a/b/state/pump, {process: pump, state: 1, probability: 0.9, time: "2026-03-11T08:00:00Z"}]
    - [other/status, online]
    - [streamlearner/x/y, "1"]
  get: [x|y=1]

zigbee2mqtt, a name with a slash, and a zoned last_seen:
  send: [[zigbee2mqtt/hall/door, {contact: false, voltage: 3005, last_seen: "2026-03-11T08:59:58+01:00"}]]
  get: [hall/door|contact=False@-2]
zigbee2mqtt, attribute output:
  send: [[zigbee2mqtt/t/humidity, "40"], [zigbee2mqtt/t/voltage, "2900"], [zigbee2mqtt/p/voltage, "230"], [zigbee2mqtt/p/update-state, idle]]
  get: [t|humidity=40, p|voltage=230]
zigbee2mqtt, an unchanged value later is a reading:
  send: [[zigbee2mqtt/t, {temperature: 20}], [zigbee2mqtt/t, {temperature: 20}, 60]]
  get: [t|temperature=20, t|temperature=20]
zigbee2mqtt, a restart gives a gap and no readings:
  send:
    - [zigbee2mqtt/t, {temperature: 20}]
    - [zigbee2mqtt/bridge/state, {state: offline}, 100]
    - [zigbee2mqtt/bridge/state, {state: online}, 200]
    - [zigbee2mqtt/t, {temperature: 20}, 201]
    - [zigbee2mqtt/t, {temperature: 21}, 202]
  get: [t|temperature=20, t|=None, t|temperature=21]
zigbee2mqtt, another base topic:
  send:
    - [zb/t, {temperature: 20, linkquality: 9, battery: 80}]
    - [zb/bridge/info, {coordinator: {type: zStack}, network: {channel: 11}}]
    - [zb/bridge/health, {process: {uptime_sec: 5}}]
    - [zb/t/availability, {state: offline}]
  get: [t|temperature=20, t|=None]

tasmota, polled status and several relays:
  send:
    - [stat/d/STATUS10, {StatusSNS: {Time: "2026-03-11T07:59:59Z", SI7021: {Humidity: 40}, ESP32: {Temperature: 50}}}]
    - [stat/d/STATUS11, {StatusSTS: {Heap: 20, POWER2: "OFF"}}]
    - [stat/d/STATUS2, {StatusFWR: {Boot: 31}}]
    - [stat/d/POWER1, "ON"]
    - [stat/d/RESULT, {PowerOnState: 3}]
    - [stat/d/RESULT, {Switch1: {Action: "ON"}}]
    - [tele/d/INFO1, {Info1: {Module: Generic}}]
    - [tasmota/discovery/A1/sensors, {sn: {SI7021: {Humidity: 40}}, ver: 1}]
    - [tele/d/LWT, Offline]
  get: [d|SI7021.Humidity=40@-1, d|POWER2=False, d|POWER1=True, d|Switch1=True, d|=None]
tasmota, a Zigbee bridge:
  send: [[tele/hub/SENSOR, {ZbReceived: {"0x1A2B": {Device: "0x1A2B", Name: cellar, Humidity: 70, Endpoint: 1, LinkQuality: 60}}}]]
  get: [cellar|Humidity=70]
tasmota, one name on two sites:
  send: [[a/tele/d/SENSOR, {ANALOG: {A0: 1}}], [b/tele/d/SENSOR, {ANALOG: {A0: 2}}]]
  get: [d|ANALOG.A0=1, tasmota/b/d|ANALOG.A0=2]

esphome, climate, cover and light:
  send:
    - [n/climate/c/current_temperature/state, "19.5"]
    - [n/climate/c/target_temperature/command, "22"]
    - [n/cover/gate/state, open]
    - [n/cover/gate/position/state, "100"]
    - [n/light/l/state, {state: "ON", brightness: 200, color_mode: rgb, color: {r: 1}}]
    - [esphome/discover/n, {port: 6053}]
    - [n/status, offline]
  get: [n|c.current_temperature=19.5, n|gate=open, n|gate.position=100, n|l=True, n|l.brightness=200, n|=None]

shelly, generation 1:
  send:
    - [shellies/ht/sensor/temperature, "18.5"]
    - [shellies/ht/sensor/battery, "90"]
    - [shellies/ht/sensor/act_reasons, [sensor]]
    - [shellies/ht/info, {ram_free: 3}]
    - [shellies/announce, {id: ht, new_fw: false}]
    - [shellies/em/emeter/1/power, "-20"]
    - [shellies/r/roller/0/command/pos, "30"]
    - [shellies/d/light/0/status, {ison: true, has_timer: false, brightness: 40}]
    - [shellies/ht/online, "false"]
  get: [ht|sensor.temperature=18.5, em|emeter.1.power=-20, d|light.0.brightness=40, ht|=None]
shelly, generation 2:
  send:
    - ["s/status/temperature:0", {id: 0, tC: 20, tF: 68}]
    - ["s/status/devicepower:0", {id: 0, battery: {V: 5, percent: 90}}]
    - [s/status/sys, {uptime: 5, ram_free: 3}]
    - [s/events/rpc, {src: s, method: NotifyFullStatus, params: {ts: 1773215999, "input:0": {id: 0, state: true}, sys: {uptime: 1}}}]
    - [s/events/rpc, {src: s, method: NotifyEvent, params: {events: [{component: sys, event: sleep}]}}]
    - ["s/command/switch:0", "on"]
    - [s/online, "false"]
  get: ["s|temperature:0.tC=20", "s|input:0.state=True@-1", s|=None]

home assistant, statestream:
  send:
    - [homeassistant/sensor/a/state, unavailable]
    - [homeassistant/light/b/brightness, "120"]
    - [homeassistant/light/b/rgb_color, [1, 2, 3]]
    - [homeassistant/automation/c/state, "on"]
    - [homeassistant/weather/d/forecast, [{temperature: 3}]]
  get: [sensor.a|state=None, light.b|brightness=120]
home assistant, statestream under a base that its attributes give away:
  send: [[out/sensor/a/friendly_name, '"A"', 0, true], [out/sensor/a/state, "1"], [out/sensor/b/state, "2"]]
  get: [sensor.a|state=1, sensor.b|state=2]
home assistant, discovery groups a device's topics:
  send:
    - [homeassistant/sensor/k/t/config, {name: Heat, state_topic: x/1, availability_topic: y/up, device: {identifiers: [k1], name: Kiln}}]
    - [homeassistant/switch/k/f/config, {"~": homeassistant/switch/f, stat_t: ~/state, cmd_t: ~/want, dev: {ids: k1}}]
    - [x/1, "900"]
    - [homeassistant/switch/f/want, "ON"]
    - [homeassistant/switch/f/state, "ON"]
    - [y/up, offline]
  get: [Kiln|Heat=900, Kiln|f=True, Kiln|=None]
home assistant, discovery of a whole device keeps its channels apart:
  send:
    - [homeassistant/device/m/config, {dev: {ids: m, name: Meter}, cmps: {a: {p: sensor, stat_t: m/1}, b: {p: sensor, stat_t: m/2}}}]
    - [m/1, {power: 1}]
    - [m/2, {power: 2}]
  get: [Meter|power=1, Meter|b.power=2]

homie, another root, sleep and a last will:
  send:
    - [devices/d/$homie, "4.0", 0, true]
    - [devices/d/$stats/uptime, "5"]
    - [devices/d/n/p, "1"]
    - [devices/d/$state, sleeping]
    - [devices/d/$state, lost]
    - [homie/$broadcast/alert, fire]
    - [homie/5/e/$alert/battery, low]
  get: [d|n.p=1, d|=None]

thingsboard, gateway and device:
  send:
    - [v1/gateway/telemetry, {A: [{level: 1}], B: [{ts: 1773215999000, values: {level: 2}}]}]
    - [v1/devices/me/telemetry, [{ts: 1773215998000, values: {a: 1}}]]
    - [v2/t, {a: 2}]
    - [v1/devices/me/attributes, {a: 3}]
    - [v1/gateway/disconnect, {device: A}]
  get: [A|level=1, B|level=2@-1, me|a=1@-2, me|a=2, A|=None]

the things stack, nested fields and other events:
  send:
    - [v3/app/devices/d/up, {received_at: "2026-03-11T07:59:59.123456789Z", uplink_message: {decoded_payload: {soil: {ec: 2}, BatV: 3}}}]
    - [v3/app/devices/d/location/solved, {location_solved: {location: {latitude: 1}}}]
    - [v3/app/devices/d/down/push, {downlinks: [{f_port: 1}]}]
  get: [d|soil.ec=2@-0.877]

chirpstack, version 3, no codec, and gateways:
  send:
    - [application/1/device/0a/event/up, {deviceName: d, fCnt: 1, object: {co2: 500}}]
    - [application/1/device/0a/event/up, {deviceInfo: {deviceName: d}, object: null, fCnt: 2}]
    - [eu868/gateway/0b/event/stats, {rxPacketsReceived: 4}]
  get: [d|co2=500]

opc ua, the encodings of 1.04 and 1.05, and a publisher's last will:
  send:
    - - opcua/json/data/plc/g
      - MessageType: ua-data
        PublisherId: plc
        Messages:
          - {DataSetWriterId: 1, MessageType: ua-keepalive}
          - DataSetWriterId: 2
            Timestamp: "2026-03-11T07:59:59Z"
            Payload:
              Value: 1
              Status: 2
              a: {UaType: 11, Value: 3}
              b: {Value: {Type: 6, Body: [4, 5]}, ServerTimestamp: "2026-03-11T07:59:58Z"}
              c: {Value: 6, Status: {Code: 1073741824}}
              d: {StatusCode: 2147483648}
          - {DataSetWriterId: 3, Status: 2147483648, Payload: {a: 7}}
    - [opcua/json/status/plc, {MessageType: ua-status, Status: 3}]
  get:
    [plc/2|Value=1@-1, plc/2|Status=2@-1, plc/2|a=3@-1, plc/2|c=None@-1, plc/2|b.0=4@-2,
     plc/2|b.1=5@-2, plc/3|a=None, plc/2|=None, plc/3|=None]

kepware, arrays, system tags and writes:
  send:
    - - kep
      - timestamp: 1773215999000
        values:
          - {id: C.D.Zones, v: [1, 2], q: true}
          - {id: _System._Time_Second, v: 3, q: true, t: 1773215999000}
          - {id: C._Statistics._RxBytes, v: 3, q: true, t: 1773215999000}
          - {id: C.D.Lost, v: null, q: false, t: 1773215998000}
    - [iotgateway/write, [{id: C.D.Zones, v: 1}]]
  get: [C.D|Zones.0=1@-1, C.D|Zones.1=2@-1, C.D|Lost=None@-2]

rtl_433, events and the topic tree say the same once:
  send:
    - [rtl_433/pi/events, {time: "1773215999", model: M, id: 5, channel: A, wind_avg_km_h: 3, freq: 433.9, rssi: -1}]
    - [rtl_433/pi/devices/M/A/5/wind_avg_km_h, "3"]
    - [rtl_433/pi/states, {frames: {count: 3}}]
    - [radio, {time: "2026-03-11 09:00:00", model: N, id: 6, moisture: 30, mic: CRC}]
  get: [M/A/5|wind_avg_km_h=3@-1, N/6|moisture=30]

telegraf, tags set series apart:
  send:
    - [telegraf/h/cpu, {name: cpu, tags: {host: h, cpu: cpu0}, fields: {idle: 1}, timestamp: 1773215999}]
    - [telegraf/h/cpu, {name: cpu, tags: {host: h, cpu: cpu1}, fields: {idle: 2}, timestamp: 1773215999}]
  get: [h|cpu.cpu0.idle=1@-1, h|cpu.cpu1.idle=2@-1]
line protocol, escapes, comments and microseconds:
  send: [[p/m, "# note\r\nair\\ flow,device=fan\\,\\ 1 a\\=b=-1.5e2,s=\"x, \\\"y\\\" z=1\",f=F 1773215999000000\r\n"]]
  get: ["fan, 1|air flow.a=b=-150@-1", 'fan, 1|air flow.s=x, "y" z=1@-1', "fan, 1|air flow.f=False@-1"]
line protocol, no known tag, no tag, a bad field:
  send: [[p/m, "heat,oven=1 c=1\nheat,oven=2 c=2,d=NaN\ntank level=3"]]
  get: [oven1|heat.c=1, oven2|heat.c=2, m/tank|tank.level=3]
line protocol, one device name on two sites:
  send: [[p/m, "t,device=d,site=a v=1\nt,device=d,site=b v=2"]]
  get: [p/a/d|t.v=1, p/b/d|t.v=2]

senml, whole names, sums and data:
  send:
    - [s/g, [{n: "urn:dev:ow:10e2", v: 1}, {n: "urn:dev:ow:10e3:temp", v: 2}, {n: a/b, s: 3}, {n: blob, vd: aGk}, {n: c, v: 4}]]
  get: ["urn:dev:ow:10e2|value=1", "urn:dev:ow:10e3|temp=2", a|b.sum=3, g|c=4]
senml, a record of base fields alone, and one bad record:
  send: [[s/g, [{bn: d/, bt: 1773215990, bver: 10}, {n: 5, v: 1}, {n: a, v: 2, t: 1, other: 1}]]]
  get: [d|a=2@-9]
senml, quantities under one name are told apart by their units:
  send: [[s/g, [{bn: "urn:dev:ow:7", bu: "%RH", v: 40}, {u: lat, v: 52}, {n: ":wind", u: m/s, v: 3}]]]
  get: ["urn:dev:ow:7|%RH=40", "urn:dev:ow:7|lat=52", "urn:dev:ow:7|wind=3"]
senml, a later version:
  send: [[s/g, [{bn: d/, bver: 11, n: a, v: 1}]]]
  get: []
