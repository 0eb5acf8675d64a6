tolerations: [{key: sla, operator: Gt, value: "9"}]
extra:
  schedulingGroup: {podGroupName: a}
