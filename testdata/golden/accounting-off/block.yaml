enabled: true
accounting: {enabled: false}
