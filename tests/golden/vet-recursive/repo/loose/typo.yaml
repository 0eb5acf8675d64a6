# cuechart: ../charts/web nmae=a
