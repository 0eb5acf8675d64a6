volume: info
