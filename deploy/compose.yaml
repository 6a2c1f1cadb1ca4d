# A broker for the devices, and streamlearn beside it. The three secrets go in deploy/.env:
# see docs/deploying.md.
name: streamlearn

services:
  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["1883:1883"]
    environment:
      DEVICE_PASSWORD: ${DEVICE_PASSWORD:?Set it in deploy/.env}
      STREAMLEARN_PASSWORD: ${STREAMLEARN_PASSWORD:?Set it in deploy/.env}
    command:
      - sh
      - -ec
      - |
        umask 077
        printf 'device:%s\nstreamlearn:%s\n' "$$DEVICE_PASSWORD" "$$STREAMLEARN_PASSWORD" > /tmp/passwords
        mosquitto_passwd -U /tmp/passwords
        cp /etc/site/access.acl /tmp/access.acl
        chown mosquitto:mosquitto /tmp/passwords /tmp/access.acl
        cat /etc/site/listener.conf /etc/site/lose-nothing.conf > /tmp/mosquitto.conf
        exec mosquitto -c /tmp/mosquitto.conf
    tmpfs: [/tmp]
    volumes:
      - ./mosquitto:/etc/site:ro
      - broker:/mosquitto/data

  streamlearn:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    depends_on: [mosquitto]
    ports: ["127.0.0.1:8765:8765"]
    environment:
      STREAMLEARN_BROKER: mqtt://mosquitto
      STREAMLEARN_USERNAME: streamlearn
      STREAMLEARN_PASSWORD: ${STREAMLEARN_PASSWORD:?Set it in deploy/.env}
      STREAMLEARN_HTTP: 0.0.0.0:8765
      STREAMLEARN_HTTP_TOKEN: ${STREAMLEARN_HTTP_TOKEN:?Set it in deploy/.env}
    volumes:
      - ../config.yaml:/etc/streamlearn/config.yaml:ro
      - state:/var/lib/streamlearn
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m

volumes:
  broker:
  state:
