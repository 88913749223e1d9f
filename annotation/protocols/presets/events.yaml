title: Who feels what?
subject: writer
experiencers: marked
prefill: always
capacity: 8
reading_seconds: 60
checks:
  count: 2
  options: [pride, trust, contentment]
pay:
  hourly_rate: 9
  currency: GBP
  seconds_per_part: 150
content_warnings: [sensitive]
content_warning_details: Some texts mention illness, violence or death.

wording:
  # {terms} and {privacy} become paragraphs on time and on data that fit `recruiting`. You can write your own.
  welcome: |
    One event can give different people different feelings. You will read short texts, mark who is involved, and tell
    us how you think each of them felt.

    {terms}

    **Content.** Some texts mention illness, violence or death. Please do not take part if that might upset you.

    {privacy}
  consent: I am at least 18 years old, I have read the information above, and I agree to take part.
  instructions: |
    First, mark **who is involved** in what happens: each person or group who could have feelings about it. The writer
    usually is, even when the text does not say “I”. Mark each of them once, where they first appear.

    Then, for each of them in turn, choose **every emotion** that they probably felt, and rate how they saw the event
    from 1 (not at all) to 5 (extremely). Take their point of view at the time, not your own.

    A longer text appears one part at a time. Answer for everything so far, and mark newcomers as they appear. Your
    previous answers for a person may already be selected: change whatever no longer fits.

    Now and then a page asks you for a particular answer, to check that you are reading.
  mark: Who is involved? Select the words that name each person or group. For “I” and “me”, tick the writer instead.
  reminder: Take this person’s point of view, at the time of the event.

example:
  - text: I beat my brother at chess for the first time.
    comment: The writer and *my brother* are involved. The writer feels **pride** and **joy**, the brother perhaps **surprise**.
  - text: Later our mother told me that he had let me win.
    comment: Now *our mother* is involved too, and the writer’s feeling turns to **disappointment**.

questions:
  - key: emotion
    type: multiple
    label: What do they feel? Choose all that apply.
    options:
      anger: anger
      anticipation: anticipation
      contentment: contentment
      disappointment: disappointment
      disgust: disgust
      fear: fear
      frustration: frustration
      guilt: guilt
      hope: hope
      joy: joy
      pride: pride
      sadness: sadness
      shame: shame
      surprise: surprise
      trust: trust
      other: other
      no_emotion: no emotion
    exclusive: [no_emotion]
  - key: suddenness
    type: scale
    heading: For them, the event…
    label: came suddenly
    min_label: not at all
    max_label: extremely
  - key: familiarity
    type: scale
    label: was familiar
    min_label: not at all
    max_label: extremely
  - key: pleasantness
    type: scale
    label: was pleasant
    min_label: not at all
    max_label: extremely
  - key: understand
    type: scale
    label: was easy to make sense of
    min_label: not at all
    max_label: extremely
  - key: goal_relevance
    type: scale
    label: mattered for their goals
    min_label: not at all
    max_label: extremely
  - key: self_responsibility
    type: scale
    label: was caused by their own behaviour
    min_label: not at all
    max_label: extremely
  - key: other_responsibility
    type: scale
    label: was caused by someone else
    min_label: not at all
    max_label: extremely
  - key: situational_responsibility
    type: scale
    label: was caused by chance or circumstance
    min_label: not at all
    max_label: extremely
  - key: effort
    type: scale
    label: took a lot of energy to deal with
    min_label: not at all
    max_label: extremely
  - key: exert
    type: scale
    heading: They…
    label: had to push themselves to handle it
    min_label: not at all
    max_label: extremely
  - key: attend
    type: scale
    label: had to pay attention to it
    min_label: not at all
    max_label: extremely
  - key: consider
    type: scale
    label: wanted to think it over
    min_label: not at all
    max_label: extremely
  - key: outcome_probability
    type: scale
    label: could tell what would follow from it
    min_label: not at all
    max_label: extremely
  - key: expectation_discrepancy
    type: scale
    label: had not expected it to happen
    min_label: not at all
    max_label: extremely
  - key: goal_conduciveness
    type: scale
    label: gained from it, or came closer to their goals
    min_label: not at all
    max_label: extremely
  - key: urgency
    type: scale
    label: had to respond at once
    min_label: not at all
    max_label: extremely
  - key: self_control
    type: scale
    heading: What happened could be influenced by…
    label: they themselves
    min_label: not at all
    max_label: extremely
  - key: other_control
    type: scale
    label: someone or something else
    min_label: not at all
    max_label: extremely
  - key: situational_control
    type: scale
    label: nobody, as it was up to circumstance
    min_label: not at all
    max_label: extremely
  - key: adjustment_check
    type: scale
    heading: The event, with its consequences…
    label: was something that they could live with
    min_label: not at all
    max_label: extremely
  - key: internal_check
    type: scale
    label: clashed with their own values
    min_label: not at all
    max_label: extremely
  - key: external_check
    type: scale
    label: broke laws or social norms
    min_label: not at all
    max_label: extremely
