title: How does each speaker feel?
experiencers: speaker
prefill: always
reading_seconds: 45
capacity: 60
checks:
  count: 2
  options: [disgust, fear]
pay:
  hourly_rate: 9
  currency: GBP
  seconds_per_part: 15

wording:
  instructions: |
    Each conversation appears one turn at a time. After each turn, tell us how **the person who has just spoken**
    feels, given everything that has been said so far. Choose *neutral* if you see no emotion.

    When someone speaks again, your last answer for them may already be selected. Change it if it no longer fits.
    You cannot go back, and you should not guess at what comes next.

    Now and then a page asks you for a particular answer, to check that you are reading.
  reminder: Answer for the person who has just spoken.

example:
  - speaker: Host
    text: You came! I thought that you were abroad.
    comment: The host did not expect this, so **surprise** fits.
  - speaker: Guest
    text: My flight was cancelled. Again.
    comment: Now it is the guest's turn to be rated. The last word suggests **anger**.
  - speaker: Host
    text: Well, I am glad that it was.
    comment: The host's surprise has turned into **joy**.

questions:
  - key: emotion
    type: single
    label: What does this speaker feel most?
    options: [joy, surprise, anger, sadness, fear, disgust, neutral]
