group_by(.user) | map({user: .[0].user, tags: (map(.tags[]) | unique | length)}) | length
