apps:
  images: {image: shop, owner: nobody}
  later: {enabled: false, verbostiy: debug}
