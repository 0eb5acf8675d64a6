till:
  drawers: many
