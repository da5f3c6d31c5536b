# A Prometheus rule file for one hub. The chart's prometheusRule installs it, or list it under rule_files.
# Each rule drops the scraped pod's labels, and looks back two minutes, so that a new leader does not start its wait again.
groups:
  - name: fleetward
    rules:
      - alert: FleetwardNoLeader
        expr: absent(fleetward_leader == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Fleetward hub agent leads, or none can be scraped.
          description: Workloads keep running, but nothing is delivered, and no other Fleetward alert can fire. Run `fleetward doctor`.
          runbook_url: docs/how-to/runbook.md#fleetwardnoleader

      - alert: FleetwardPlacementFailing
        expr: max by (placement_namespace, placement) (max_over_time(fleetward_placement_state{state="failing"}[2m]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }} is failing.
          description: Run `fleetward status {{ with $labels.placement_namespace }}-n {{ . }} {{ else }}clusterplacement/{{ end }}{{ $labels.placement }}` for the cause.
          runbook_url: docs/how-to/runbook.md#fleetwardplacementfailing

      - alert: FleetwardPlacementHeld
        expr: max by (placement_namespace, placement) (max_over_time(fleetward_placement_state{state="held"}[2m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }} has a change that looks like a mistake.
          description: It waits until a person decides. Run `fleetward status {{ with $labels.placement_namespace }}-n {{ . }} {{ else }}clusterplacement/{{ end }}{{ $labels.placement }}`.
          runbook_url: docs/how-to/runbook.md#fleetwardplacementheld

      # A member that is down has an alert of its own, and must not raise one for each of its placements.
      - alert: FleetwardPlacementStuck
        expr: >-
          max by (placement_namespace, placement) (max_over_time(
          fleetward_placement_state{state=~"progressing|unknown", reason!~"MemberUnreachable|FailoverPaused"}[2m]))
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }} has not become Ready for an hour.
          description: Run `fleetward status {{ with $labels.placement_namespace }}-n {{ . }} {{ else }}clusterplacement/{{ end }}{{ $labels.placement }}` to see what it waits for.
          runbook_url: docs/how-to/runbook.md#fleetwardplacementstuck

      - alert: FleetwardPlacementDisplaced
        expr: max by (placement_namespace, placement) (max_over_time(fleetward_placement_displaced[2m]))
        for: 1h
        labels: { severity: info }
        annotations:
          summary: The placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }} has not been where it belongs for an hour.
          description: Run `fleetward status {{ with $labels.placement_namespace }}-n {{ . }} {{ else }}clusterplacement/{{ end }}{{ $labels.placement }}` to see why it moved.
          runbook_url: docs/how-to/runbook.md#fleetwardplacementdisplaced

      - alert: FleetwardPlacementForgotten
        expr: >-
          max by (placement_namespace, placement) (max_over_time(
          fleetward_placement_state{state="waiting", reason=~"WaitingForApproval|RolloutPaused|Waiting"}[2m]))
        for: 1d
        labels: { severity: info }
        annotations:
          summary: The placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }} has waited for a day.
          description: Run `fleetward status {{ with $labels.placement_namespace }}-n {{ . }} {{ else }}clusterplacement/{{ end }}{{ $labels.placement }}` to see what it waits for.
          runbook_url: docs/how-to/runbook.md#fleetwardplacementforgotten

      - alert: FleetwardSuspensionForgotten
        expr: >-
          time() - max by (placement_namespace, placement) (max_over_time(fleetward_placement_suspended_timestamp_seconds[2m])) > 86400
          or time() - max by (member) (max_over_time(fleetward_member_suspended_timestamp_seconds[2m])) > 86400
        labels: { severity: warning }
        annotations:
          summary: The {{ with $labels.member }}member {{ . }}{{ else }}placement {{ with $labels.placement_namespace }}{{ . }}/{{ end }}{{ $labels.placement }}{{ end }} has been suspended for over a day.
          description: It gets no changes, not even fixes, until someone runs `fleetward resume`.
          runbook_url: docs/how-to/runbook.md#fleetwardsuspensionforgotten

      # A member that has gone stays unknown while the hub cannot write its status. It is so briefly under every new leader.
      - alert: FleetwardMemberDown
        expr: >-
          max by (member) (max_over_time(fleetward_member_state{state="down"}[2m]))
          or max by (member) (fleetward_member_state{state="unknown"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The member {{ $labels.member }} is out of reach.
          description: The state of its workloads is unknown, and it gets no changes. Run `fleetward member list`.
          runbook_url: docs/how-to/runbook.md#fleetwardmemberdown

      - alert: FleetwardMemberUnguarded
        expr: max by (member) (max_over_time(fleetward_member_state{state="unguarded"}[2m]))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The guard of the member {{ $labels.member }} is not in force.
          description: Its users can change placed objects. Run `fleetward member list` for the cause.
          runbook_url: docs/how-to/runbook.md#fleetwardmemberunguarded

      # An unlock lasts an hour unless its user asks for more.
      - alert: FleetwardMemberUnlocked
        expr: max by (member) (max_over_time(fleetward_member_unlocked_placements[2m])) > 0
        for: 90m
        labels: { severity: warning }
        annotations:
          summary: The member {{ $labels.member }} has had a placement unlocked for 90 minutes.
          description: That placement is not guarded or repaired there, and gets no changes. Run `fleetward status -A`.
          runbook_url: docs/how-to/runbook.md#fleetwardmemberunlocked

      - alert: FleetwardUnlistedTrouble
        expr: >-
          max by (state) (max_over_time(fleetward_placements_unlisted{state=~"failing|held"}[2m])) > 0
          or max by (state) (max_over_time(fleetward_members_unlisted{state=~"down|unguarded"}[2m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} placements or members are {{ $labels.state }}, and have no alert of their own."
          description: The metrics do not name them. Run `fleetward status -A` and `fleetward member list`.
          runbook_url: docs/how-to/runbook.md#fleetwardunlistedtrouble
