name: daily
profile: daily
