# The built-in profiles, in the form that `inputs.profiles` takes in config.yaml. The first rule
# that takes a message reads it. docs/inputs.md explains the keys.

conventions:
  rules:
    - topics:
        - "+/#/set|get|cmd|command|commands"
        - "+/+/#/set|cmd|command|commands/+"
        - "cmd|command|commands/+/#"
        - "#/cmnd/#"
        - "+/command/*:*"  # To a Shelly's component
      skip: command
    - topics: ["$*/#", "STATE/+"]  # The broker's own, and the hosts of Sparkplug 2
      skip: housekeeping

streamlearn:  # Another instance, under a prefix of its own
  rules:
    - topics: "+/#/graph"
      when: {edges: "*", nodes: "*"}
      skip: housekeeping
    - topics: "+/#/graph/changes"
      when: {added|removed: "*"}
      skip: housekeeping
    - topics: "+/#/state/+/#"
      when: {probability: "*", process: "*", state: "*"}
      skip: housekeeping

zigbee2mqtt:
  roots: ["zigbee2mqtt*", "z2m*"]
  rules:
    - topics: "~/bridge/state"
      within: "{root}"
      offline: {value|state: offline}
      resends: 10s
    - topics: "~/bridge/#"
      skip: housekeeping
    - topics: "+/bridge/info|devices"
      when: {coordinator|ieee_address: "*"}
      skip: housekeeping
      marks_root: true
    - topics: "~/{device...}/get/+"
      skip: command
    - topics: "~/{device...}/availability"
      process: "{device}"
      within: "{root}"
      offline: {value|state: offline}
    - topics: "~/{device...}/voltage"  # That of a battery's cell, in millivolts
      when: {value: ">1000"}
      skip: housekeeping
    - &zigbee_device
      topics: "~/{device...}"
      payload: json
      process: "{device}"
      within: "{root}"
      time: last_seen
      repeats: 1s
      housekeeping_when:
        voltage: {voltage: ">1000", battery: "*"}
      housekeeping: [
        linkquality, "battery*", elapsed, device, "device-*", device_temperature, update,
        "update-*", update_available, child_lock, keypad_lockout, "power_on_behavior*",
        "power_outage_*", "*_calibration", "*_precision", "*sensitivity", "*_timeout", "*_startup",
        "*_limit", "*_unit", "*display*", "led_*", "indicator_*", "backlight_*", "*schedule*",
        "color_options*", color_mode, "level_config*", operation_mode, switch_type, auto_off,
        identify, "action_*", keep_time, fading_time, detection_interval,
      ]
    - <<: *zigbee_device  # With `output: attribute`
      topics: "~/{device...}/{attribute}"
      payload: value
      sensor: "{attribute}"
    - <<: *zigbee_device  # Under a base topic that is not known yet
      topics: "+/{device...}"
      when: {linkquality: "*"}

tasmota:
  rules:
    - topics: "tasmota/discovery/#"
      skip: discovery
    # The device's name comes after tele or stat by default, and before it with another FullTopic.
    - &tasmota_device
      topics: "{before...?}/tele/{after...?}/LWT"
      process: ["{after}", "{before}"]
      within: "tasmota/{before?}"
      offline: {value: offline}
    - topics: "{before...?}/tele/{after...?}/SENSOR"
      each: "ZbReceived.{address}"
      when: {Device: "*", Endpoint|LinkQuality: "*"}
      process: ["{Name}", "{Device}"]
      within: "tasmota/{before?}/{after?}"
      housekeeping: [Endpoint, LinkQuality, Group, "Battery*", ModelId, Manufacturer, "????!*", "????/*"]
    - &tasmota_sensors
      <<: *tasmota_device
      topics: "{before...?}/tele/{after...?}/SENSOR|ENERGY"
      offline: {}
      time: [Time, Epoch]
      repeats: 1s
      housekeeping: [
        "*Unit", "*.Id", "*.TotalStartTime", "*.Yesterday", "*.Today", "*.TodaySum*", "*.Period",
        ESP32, "*.mac", "*.RSSI", "*.Battery", "*.Meter_id", "*.Meter_number", "Shutter*.Target",
      ]
    - <<: *tasmota_sensors
      topics: "{before...?}/stat/{after...?}/STATUS8|STATUS10"
      fields: StatusSNS
    - &tasmota_switches
      <<: *tasmota_sensors
      topics: "{before...?}/tele|stat/{after...?}/STATE|RESULT"
      value_keys: Action
      only: [
        POWER, "POWER?", "POWER??", Dimmer, "Dimmer?", FanSpeed, "Switch?", "Button?",
        "Shutter?.Position", "Shutter?.Direction",
      ]
    - <<: *tasmota_switches
      topics: "{before...?}/stat/{after...?}/STATUS11"
      fields: StatusSTS
    - <<: *tasmota_switches
      topics: "{before...?}/stat/{after...?}/{switch}"
      payload: value
      when: {switch: ["POWER?", "POWER1?", "SWITCH?"]}
      sensor: "{switch}"
    - <<: *tasmota_switches
      topics: "{before...?}/stat/{after...?}/POWER"
      payload: value
      sensor: POWER
    - topics: "#/tele|stat/#/INFO*|STATUS*|UPTIME|LOGGING|UPGRADE|MARGINS|HASS_STATE|WAKEUP"
      skip: housekeeping

shelly:
  roots: shellies
  rules:
    # Generation 1
    - topics: "~/{device}/online"
      process: "{device}"
      offline: {value: false}
    - topics: ["~/announce", "~/+/announce|info|settings|status", "~/+/input_event|longpush/+"]
      skip: housekeeping
    - topics: "~/{device}/{light}/{channel}/status"
      payload: json
      process: "{device}"
      sensor: "{light}.{channel}"
      only: ["*.brightness", "*.gain"]
    - topics: "~/{device}/{quantity...}"
      payload: value
      process: "{device}"
      sensor: "{quantity}"
      housekeeping: [
        temperature, temperature_f, temperature_status, overtemperature, "ext_temperature_f*",
        "*.overpower_value", "*.stop_reason", "*battery", "*charger", sensor.error, sensor.unit,
        sensor.act_reasons, sensor.ext_power, loaderror, overload,
      ]
    - topics: "~/+/ext_temperatures|ext_temperatures_f|ext_humidities"
      skip: housekeeping
    # Generation 2 and later. Components that measure have an id, as in switch:0.
    - &shelly_component
      topics: ["~/{device}/status/{component}", "{device...}/status/{component}"]
      payload: json
      when: {component: "*:*", id: "*"}
      process: "{device}"
      sensor: "{component}"
      repeats: 1s
      only: "*:*"
      housekeeping: [
        "*.id", "*.source", "*.by_minute", "*.minute_ts", "*:*.temperature", "*.tF", "*.errors",
        "*.flags", "*.timer_*", "*.move_*", "*.target_pos", "*.pos_control", "*.last_direction",
        "*.user_calibrated_phase", "*.last_updated_ts", "*.transition", "devicepower:*", "script:*",
        "bthomedevice:*",
      ]
    - <<: *shelly_component
      topics: ["~/{device}/events/rpc", "{device...}/events/rpc"]
      when: {method: [NotifyStatus, NotifyFullStatus]}
      sensor: []
      fields: params
      time: ts
    - <<: *shelly_component
      topics: ["~/{device}/status", "{device...}/status"]
      when: {sys.mac: "*"}
      sensor: []
    - topics: "+/#/events/rpc"
      when: {method: "Notify*"}
      skip: housekeeping
    - topics: "+/#/rpc"
      when: {src|jsonrpc: "*"}
      skip: command
    - topics: "+/#/status/sys|wifi|eth|cloud|mqtt|ble|ws|bthome|knx|matter|modbus|zigbee|*_ui"
      payload: json
      skip: housekeeping
    - topics: "shelly*/announce|debug/#"
      skip: housekeeping

homie:
  roots: homie
  rules:
    - topics: ["+/+/$homie", "+/5/+/$description"]
      skip: housekeeping
      marks_root: true
    - topics: ["~/5/{device}/$state", "~/{device}/$state|$online"]
      process: "{device}"
      within: "{root}"
      offline: {value: [lost, disconnected, false]}
    - topics: "+/#/$*/#"
      skip: housekeeping
    - topics: ["~/5/{device}/{node}/{property}", "~/{device}/{node}/{property}"]
      process: "{device}"
      within: "{root}"
      sensor: "{node}.{property}"

home-assistant:
  # Statestream's topics look just like ESPHome's, so the first level has to tell them apart.
  roots: ["homeassistant*", "home?assistant*", "hass*", ha, "ha_*", "ha-*", "*statestream*"]
  rules:
    - topics: ["~/+/+/config", "~/+/+/+/config"]
      skip: discovery
    - topics: ["+/+/+/config", "+/+/+/+/config"]
      when: {state_topic|stat_t|command_topic|cmd_t|components|cmps: "*"}
      skip: discovery
    - topics: "+/+/+/last_updated|last_changed|friendly_name"
      when:
        rest: &statestream_entities [
          "sensor/*", "binary_sensor/*", "switch/*", "light/*", "climate/*", "cover/*", "fan/*",
          "lock/*", "valve/*", "humidifier/*", "water_heater/*", "weather/*", "sun/*", "number/*",
          "select/*", "input_*/*", "counter/*", "person/*", "device_tracker/*", "media_player/*",
          "vacuum/*", "alarm_control_panel/*", "siren/*", "timer/*", "group/*", "zone/*",
        ]
      skip: housekeeping
      marks_root: true
    - topics: "~/sensor/streamlearn_*/+"  # Our own states, coming back
      skip: housekeeping
    - topics: "~/automation|script|scene|update|button|event|camera|image|calendar|todo|tts/+/+"
      skip: housekeeping
    - topics: "~/{domain}/{entity}/{attribute}"
      payload: value
      when: {rest: *statestream_entities}
      unless: {announced.role: "*"}
      process: "{domain}.{entity}"
      within: "{root}"
      sensor: "{attribute}"
      only: [
        state, "current_*", temperature, "target_temp_high", "target_temp_low", humidity, pressure,
        wind_speed, wind_bearing, cloud_coverage, hvac_action, action, brightness, percentage,
        elevation, azimuth,
      ]
    - topics: "~/+/+/{attribute}"
      when: {rest: *statestream_entities, attribute: ["*s", "forecast*", "*_list"]}
      skip: housekeeping

esphome:
  rules:
    - topics: ["esphome/discover|ping/#", "+/debug", "esphome/+/debug", "+/#/update|button/+/state"]
      skip: housekeeping
    - &esphome_entity
      topics:
        "{node...}/sensor|binary_sensor|text_sensor|switch|number|select|lock|cover|valve|fan/{entity}/state"
      unless:  # Places, whose valves and fans are processes of their own
        node: [plant, "plant/*", site, "site/*", factory, "factory/*", building, home, homeassistant]
      payload: value
      process: "{node}"
      sensor: "{entity}"
      housekeeping: [
        "*wifi*", "*wi-fi*", "*rssi", "*uptime*", "*ip_address", "*mac_address", "*ssid",
        "*esphome_version", "*heap_*", "*free_heap", "*loop_time", "*reset_reason", "*device_info",
      ]
    - <<: *esphome_entity
      topics: "{node...}/climate|cover|valve|fan/{entity}/{attribute}/state"
      sensor: "{entity}.{attribute}"
    - <<: *esphome_entity
      topics: "{node...}/light/{entity}/state"
      payload: json
      when: {state: "*"}
      value_keys: state
      housekeeping: ["*.color", "*.color_mode", "*.effect"]

thingsboard:
  rules:
    - &thingsboard_telemetry
      topics: "v1/gateway/telemetry"
      each: "{device}"
      process: "{device}"
      within: thingsboard
      time: ts
      value_keys: values
    - <<: *thingsboard_telemetry  # The broker knows which device this is, but does not say.
      topics: ["v1/devices/me/telemetry", "v2/t", "v2/t/j"]
      each: null
      process: me
    - topics: "v1/gateway/disconnect"
      process: "{device}"
      within: thingsboard
      offline: {device: "*"}
    - topics: ["v1/gateway/rpc", "v1/devices/me/rpc/#", "v2/r/#"]
      skip: command
    - topics: ["v1/gateway/#", "v1/devices/me/#", "v2/a|fw|sw/#"]
      skip: housekeeping

the-things-stack:
  rules:
    - topics: "v3/{application}/devices/{device}/up"
      process: "{device}"
      within: "{application}"
      fields: uplink_message.decoded_payload
      time: [uplink_message.received_at, received_at]
      housekeeping: &lorawan_housekeeping [
        "battery*", "*.battery*", bat, batv, "bat_*", vdd, rssi, snr, bytes, raw, port, fport,
        "*_version", node_type, serial_number, sn,
      ]
      hint: Add an uplink payload formatter to the device in The Things Stack.
    - topics: "v3/+/devices/+/down/#"
      skip: command
    - topics: "v3/+/devices/+/join|service|location|up/#"
      skip: housekeeping

chirpstack:
  rules:
    - topics: ["#/application/+/device/{eui}/event/up", "application/+/device/{eui}/rx"]
      process: ["{deviceInfo.deviceName}", "{deviceName}", "{eui}"]
      within: "{eui}"
      fields: object
      time: [time, publishedAt]
      housekeeping: *lorawan_housekeeping
      hint: Add a payload codec to the device's profile in ChirpStack.
    - topics:
        - "#/application/+/device/+/event/+"
        - "application/+/device/+/join|ack|error|status|tx"
        - "#/gateway/+/event/up|stats|ack|exec|raw"
        - "#/gateway/+/state/conn"
      skip: housekeeping

rtl_433:
  roots: "rtl_433*"
  rules:
    # No `within` names the receiver, so a radio that two of them hear is one process.
    - &radio
      when: {mic|battery_ok: "*", model: "*", time: "*"}
      process: "{type?}/{model}/{subtype?}/{channel?}/{id?}"
      within: rtl_433
      time: time
      repeats: 3s
      housekeeping: [
        id, channel, model, type, subtype, "battery*", mic, mod, protocol, "freq", "freq?", rssi,
        snr, noise, sequence_num, message_type, flags, test, startup, newbattery, radio_clock,
        firmware, data, "raw*", exception, transmit,
      ]
    - <<: *radio
      topics: "~/#"
      when: {model: "*"}
    - <<: *radio
      topics: "~/#/devices/{radio...}/{key}"
      payload: value
      when: {}
      process: "{radio}"
      sensor: "{key}"
    - topics: "~/#/availability"
      within: rtl_433
      offline: {value: offline}
    - topics: "~/#/states|events"
      skip: housekeeping

opc-ua:
  rules:
    - topics: "{prefix...}/json/status/{publisher}"
      when: {MessageType: ua-status}
      within: "{prefix}/{publisher}"
      offline: {Status: [0, 1, 3, "Disabled*", "Paused*", "Error*"]}
    - topics: ["{prefix...}/json/data/{publisher...}", "{prefix...}"]
      each: Messages
      when: {Payload: "*", DataSetWriterId|DataSetWriterName|MessageType|SequenceNumber: "*"}
      process: ["{DataSetWriterName}", "{PublisherId?}/{DataSetWriterId}", "{rest}"]
      within: "{prefix}/{publisher?}"
      fields: Payload
      value_keys: [Value, Body]
      time: [SourceTimestamp, ServerTimestamp, Timestamp]
      # The two top bits of a status code mean bad and uncertain.
      bad:
        StatusCode|StatusCode.Code|StatusCode.Symbol|Status|Status.Code|Status.Symbol:
          [">1073741823", "Bad*", "Uncertain*"]
      housekeeping: [
        "*.Type", "*.UaType", "*.Dimensions", "*.Status", "*.StatusCode", "*.S*Timestamp",
        "*.S*Picoseconds",
      ]
    - when: {MessageType: "ua-*"}
      skip: housekeeping

kepware:
  rules:
    - topics: "iotgateway/write"
      skip: command
    - each: values
      when: {q: "*", v: "*", id: ["{channel}.{device}.{tag}", "{device}.{tag}", "{tag}"]}
      process: ["{channel}.{device}", "{device}", "{rest}"]
      within: "{topic}"
      sensor: "{tag}"
      fields: v
      time: [t, timestamp]
      bad: {q: [false, 0, "bad*"]}
      housekeeping: ["_*", "*._*"]

telegraf:  # And line protocol, whose lines are read into the same form.
  rules:
    - each: metrics
      when: {fields: "*", name: "*", tags|timestamp: "*"}
      process: [
        "{tags.device}", "{tags.device_id}", "{tags.deviceId}", "{tags.device_name}",
        "{tags.machine}", "{tags.asset}", "{tags.equipment}", "{tags.name}", "{tags.sensor_id}",
        "{tags.entity_id}", "{tags.node}", "{tags.station}", "{tags.room}", "{tags.location}",
        "{tags.sensor}", "{tags.id}", "{tags.topic}", "{tags.source}", "{tags.agent_host}",
        "{tags.host}", "{rest}/{name}",
      ]
      within: "{root?}/{tags.host?}/{tags.site?}/{tags.plant?}/{tags.building?}/{tags.line?}/{tags.slave_id?}"
      sensor: "{name}"
      tags: tags
      fields: fields
      time: timestamp

plain:
  rules:
    - when: {announced.role: command}
      skip: command
    - when: {announced.role: availability}
      within: "discovered/{announced.device_id}"
      offline: &gone {value|state|status: [offline, disconnected, false, 0]}
    - topics: ["{owner...}/bridge/state", "{owner...}/status|state|availability|available|LWT|lwt|will"]
      payload: value
      when: {value: [online, offline]}
      within: "{owner}"
      offline: *gone
    - topics: "{owner...}/availability|LWT|lwt"
      when: {state|status: [online, offline]}
      within: "{owner}"
      offline: *gone
    - topics: "{owner...}/online"
      when: {value: [true, false, 0, 1]}
      within: "{owner}"
      offline: *gone
    - &object
      when: {announced.role: state}
      payload: json
      process: "{announced.device}"
      within: "discovered/{announced.device_id}"
      sensor: "{announced.prefix}"
      time: [
        time, timestamp, ts, t, Time, Timestamp, timeStamp, datetime, date_time, dateTime, epoch,
        time_ms, timestamp_ms, ts_ms, tst, _time, "@timestamp", measured_at, SourceTimestamp,
      ]
      value_keys: [value, Value, val, v, values]
      name_keys: [name, sensor, tag, tagname, metric, key, id, type]
      bad: {quality|q: [false, "bad*", "uncertain*"]}
      housekeeping: [
        id, uuid, seq, msg_id, message_id, messageId, serial, serial_number, serialNumber, mac, ip,
        ssid, rssi, "*.rssi", uptime, uptime_s, free_heap, firmware, fw, fw_version, version,
        unit, units, "*.unit", "*.units", "*.ts", "*.timestamp", "*.id",
      ]
    - <<: *object
      payload: value
      sensor: "{announced.entity}"
    - topics: "+/#/log|logs|debug|config"
      skip: housekeeping
    - <<: *object
      when: {}
      process: []
      within: ""
      sensor: []
      device_keys: [
        device_id, deviceId, device_name, deviceName, device, dev_id, sensor_id, sensorId,
        machine_id, machineId, asset_id, assetId, deviceID, DeviceId, node_id, nodeId, meter_id,
      ]
    - <<: *object
      when: {}
      topics: "+/{device...}/{quantity}"
      payload: value
      process: "{device}"
      within: "{root}"
      sensor: "{quantity}"
    - topics: "#"  # A value on a topic too short to name a sensor is a process by itself.
