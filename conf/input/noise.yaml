name: noise
