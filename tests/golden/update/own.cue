package web

objects: settings: data: loud: "\(values.level)!"
