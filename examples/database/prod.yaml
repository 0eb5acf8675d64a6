storage: {size: 100Gi, class: fast}
