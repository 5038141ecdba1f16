# An example: put your own hosts in. The alert rules go by the three job names and by the label `host`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Give this target no label `host`: its page has one for each host of the cluster.
  # List a standby beside it, and give both the same label `cluster`, since only the leader serves a page.
  - job_name: wattle-coordinator
    static_configs:
      - targets: ["head.example:9743"]
        labels: {cluster: main}

  # Hosts of the cluster. `host` must be the name that `wattle hosts` shows.
  - job_name: wattle-agent
    static_configs:
      - targets: ["node1.example:9742"]
      - targets: ["192.0.2.12:9742"]
        labels: {host: node2}
    # A target with no `host` of its own gets the first part of its DNS name, or else its address.
    relabel_configs: &name_the_host
      - source_labels: [host, __address__]
        regex: ';([a-zA-Z][^.:]*)[.:].*'
        target_label: host
      - source_labels: [host, __address__]
        regex: ';(.+):\d+'
        target_label: host

  # Hosts with no coordinator. Nothing switches these off, so one that is down pages.
  - job_name: wattle-agent-alone
    static_configs:
      - targets: ["nas.example:9742"]
    relabel_configs: *name_the_host
