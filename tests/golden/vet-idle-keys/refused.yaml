apps:
  web:
    imgae: shop
