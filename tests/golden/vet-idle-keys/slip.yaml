apps:
  web: {image: shop, verbostiy: debug}
