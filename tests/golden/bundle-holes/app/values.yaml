cut: false
