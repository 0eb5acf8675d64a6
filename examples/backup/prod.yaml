claims:
  uploads: {schedule: hourly, keep: 48}
