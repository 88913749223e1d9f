title: How does the dreamer feel?
subject: dreamer
prefill: always
reading_seconds: 60
checks:
  count: 2
  options: [admiration, gratitude, desire]
pay:
  hourly_rate: 9
  currency: GBP
  seconds_per_part: 50
content_warnings: [sensitive]
content_warning_details: Dreams can be strange or frightening, and some mention illness, violence or death.

wording:
  # {terms} and {privacy} become paragraphs on time and on data that fit `recruiting`. You can write your own.
  welcome: |
    We study how feelings change as a story unfolds. You will read a few dreams, one sentence at a time, and tell us
    how you think the dreamer felt up to that point.

    {terms}

    **Content.** Dreams can be strange or frightening, and some mention illness, violence or death. Please do not take
    part if that might upset you.

    {privacy}
  consent: I am at least 18 years old, I have read the information above, and I agree to take part.
  instructions: |
    Each dream appears one sentence at a time. After each sentence, think of **the whole dream so far**, not only of
    the newest sentence, and tell us two things:

    1. Which emotion the dreamer felt most. Choose *neutral* if there is none.
    2. How the dreamer saw the events, by rating ten statements from 1 (not at all) to 5 (extremely).

    Judge from **inside the dream**. Flying over a town is odd to us, but may be quite ordinary to the dreamer.

    From the second sentence on, your previous answers may already be selected. Change whatever no longer fits, and
    keep the rest. You cannot go back, and you should not guess at what comes next.

    Now and then a page asks you for a particular answer, to check that you are reading.
  reminder: Answer for the whole dream so far, as the dreamer lived it.

example:
  - text: I was waiting on a platform with my suitcase.
    comment: Nothing has happened yet, so **neutral** fits. The scene is fairly familiar and takes no effort.
  - text: The train came in, and I saw that my ticket had turned into a leaf.
    comment: Now **surprise / confusion** fits better. The dreamer could not have foreseen this, and nobody caused it.
  - text: The conductor smiled, stamped the leaf and waved me on.
    comment: Alone, this sentence is merely odd. After the trouble with the ticket it brings **relief**, and the events are more pleasant.

questions:
  - key: emotion
    type: single
    label: What does the dreamer feel most, so far?
    options:
      joy: joy
      admiration: admiration
      gratitude: gratitude
      relief: relief
      desire: desire
      fear: fear
      anger: anger / annoyance
      sadness: sadness / disappointment
      surprise: surprise / confusion
      neutral: neutral
  - key: pleasantness
    type: scale
    heading: For the dreamer, the events so far…
    label: were pleasant
    min_label: not at all
    max_label: extremely
  - key: familiarity
    type: scale
    label: were familiar
    min_label: not at all
    max_label: extremely
  - key: effort
    type: scale
    label: took a lot of energy to handle
    min_label: not at all
    max_label: extremely
  - key: own_responsibility
    type: scale
    label: were caused by the dreamer’s own behaviour
    min_label: not at all
    max_label: extremely
  - key: others_responsibility
    type: scale
    label: were caused by someone else’s behaviour
    min_label: not at all
    max_label: extremely
  - key: chance_control
    type: scale
    label: came from circumstances that nobody controlled
    min_label: not at all
    max_label: extremely
  - key: predictability
    type: scale
    heading: The dreamer…
    label: could have foreseen the events
    min_label: not at all
    max_label: extremely
  - key: attention
    type: scale
    label: paid attention to the events
    min_label: not at all
    max_label: extremely
  - key: consequence_anticipation
    type: scale
    label: foresaw the consequences of the events
    min_label: not at all
    max_label: extremely
  - key: own_control
    type: scale
    label: could influence the events
    min_label: not at all
    max_label: extremely
