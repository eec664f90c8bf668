<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<!-- Machine-translated. After a change, run: pyside6-lrelease assets/translations/de.ts -->
<TS version="2.1" language="de" sourcelanguage="en">
<context>
<name>kiosk</name>
<message><source>One digit at a time.</source><translation>Eine Ziffer nach der anderen.</translation></message>
<message><source>Five more digits, please</source><translation>Bitte noch fünf Ziffern</translation></message>
<message><source>Read these digits</source><translation>Lesen Sie diese Ziffern vor</translation></message>
<message><source>Say your phrase</source><translation>Sagen Sie Ihren Satz</translation></message>
<message><source>Keep looking at the camera.</source><translation>Schauen Sie weiter in die Kamera.</translation></message>
<message><source>Hello</source><translation>Hallo</translation></message>
<message><source>Look at the camera, and press Start.</source><translation>Schauen Sie in die Kamera und drücken Sie Start.</translation></message>
<message><source>The camera is starting. You can use your PIN.</source><translation>Die Kamera startet. Sie können Ihre PIN verwenden.</translation></message>
<message><source>Use your PIN</source><translation>Verwenden Sie Ihre PIN</translation></message>
<message><source>The camera or the microphone is not working.</source><translation>Die Kamera oder das Mikrofon funktioniert nicht.</translation></message>
<message><source>Or wait {seconds} s to use your face and voice.</source><translation>Oder warten Sie {seconds} s, um Gesicht und Stimme zu verwenden.</translation></message>
<message><source>Open</source><translation>Geöffnet</translation></message>
<message><source>Please come in.</source><translation>Bitte treten Sie ein.</translation></message>
<message><source>This door is closed</source><translation>Diese Tür ist gesperrt</translation></message>
<message><source>Nobody is let in just now. Ask the operator.</source><translation>Zurzeit wird niemand eingelassen. Fragen Sie das Personal.</translation></message>
<message><source>One moment…</source><translation>Einen Moment…</translation></message>
<message><source>The door stays shut</source><translation>Die Tür bleibt zu</translation></message>
<message><source>Try again, or use your PIN.</source><translation>Versuchen Sie es erneut oder verwenden Sie Ihre PIN.</translation></message>
<message><source>Ask the operator if this is wrong.</source><translation>Fragen Sie das Personal, wenn das nicht stimmt.</translation></message>
<message><source>No access</source><translation>Kein Zutritt</translation></message>
<message><source>Not accepted</source><translation>Nicht angenommen</translation></message>
<message><source>Check the number and the PIN. After several tries, wait a while.</source><translation>Prüfen Sie Nummer und PIN. Warten Sie nach mehreren Versuchen eine Weile.</translation></message>
<message><source>Now your PIN</source><translation>Jetzt Ihre PIN</translation></message>
<message><source>Now press Start</source><translation>Drücken Sie jetzt Start</translation></message>
<message><source>This door asks for your face and voice too.</source><translation>Diese Tür verlangt auch Gesicht und Stimme.</translation></message>
<message><source>Face and voice are paused for a moment.</source><translation>Gesicht und Stimme sind kurz gesperrt.</translation></message>
<message><source>No access at this time</source><translation>Zu dieser Zeit kein Zutritt</translation></message>
<message><source>Please come in, and see the operator to finish enrolling.</source><translation>Bitte treten Sie ein und schließen Sie die Registrierung beim Personal ab.</translation></message>
<message><source>Welcome, {name}</source><translation>Willkommen, {name}</translation></message>
<message><source>Try again, or use your PIN. If you have not enrolled digits yet, see the operator to finish enrolling.</source><translation>Versuchen Sie es erneut oder verwenden Sie Ihre PIN. Falls Ihre Ziffern noch fehlen, schließen Sie die Registrierung beim Personal ab.</translation></message>
<message><source>Not recognised</source><translation>Nicht erkannt</translation></message>
<message><source>Start</source><translation>Start</translation></message>
<message><source>Use PIN</source><translation>Mit PIN</translation></message>
<message><source>Back</source><translation>Zurück</translation></message>
<message><source>Start with more time</source><translation>Mehr Zeit</translation></message>
<message><source>Camera picture</source><translation>Kamerabild</translation></message>
<message><source>Look at the camera</source><translation>Schauen Sie in die Kamera</translation></message>
<message><source>Step into the light</source><translation>Treten Sie ins Licht</translation></message>
<message><source>Come closer</source><translation>Kommen Sie näher</translation></message>
<message><source>Step back a little</source><translation>Treten Sie etwas zurück</translation></message>
<message><source>Move into the oval</source><translation>Rücken Sie ins Oval</translation></message>
<message><source>Face</source><translation>Gesicht</translation></message>
<message><source>Voice</source><translation>Stimme</translation></message>
<message><source>Lips</source><translation>Lippen</translation></message>
<message><source>Face and voice</source><translation>Gesicht und Stimme</translation></message>
<message><source>Face and lips</source><translation>Gesicht und Lippen</translation></message>
<message><source>Voice and lips</source><translation>Stimme und Lippen</translation></message>
<message><source>All three</source><translation>Alle drei</translation></message>
<message><source>How clearly you come through</source><translation>Wie deutlich Sie ankommen</translation></message>
<message><source>Sound</source><translation>Ton</translation></message>
<message><source>How much each moment counts</source><translation>Wie viel jeder Moment zählt</translation></message>
<message><source>What counted most</source><translation>Was am meisten zählte</translation></message>
<message><source>Member number</source><translation>Mitgliedsnummer</translation></message>
<message><source>PIN</source><translation>PIN</translation></message>
<message><source>I agree</source><translation>Ich stimme zu</translation></message>
<message><source>I agree to this too (optional)</source><translation>Auch dem stimme ich zu (freiwillig)</translation></message>
<message><source>I also agree that this site adds new measurements of my face and voice when its door has surely recognised me, in order to recognise me better on later days. It adds at most one set a day, and keeps the latest five, encrypted. I can ask the operator to stop this and erase them at any time, and still use the door.</source><translation>Ich willige außerdem ein, dass dieser Standort neue Messwerte meines Gesichts und meiner Stimme hinzufügt, wenn seine Tür mich sicher erkannt hat, um mich an späteren Tagen besser zu erkennen. Er fügt höchstens einen Satz von Messwerten pro Tag hinzu und speichert die letzten fünf verschlüsselt. Ich kann jederzeit beim Personal verlangen, dies zu beenden und diese Messwerte zu löschen, und die Tür weiterhin benutzen. (Maschinell übersetzt.)</translation></message>
<message><source>Begin</source><translation>Beginnen</translation></message>
<message><source>Cancel</source><translation>Abbrechen</translation></message>
<message><source>Your consent</source><translation>Ihre Einwilligung</translation></message>
<message><source>Trial login</source><translation>Probeanmeldung</translation></message>
<message><source>Finish</source><translation>Fertig</translation></message>
<message><source>Note them now: they are your way in without the camera.</source><translation>Notieren Sie beides jetzt: Damit kommen Sie ohne Kamera hinein.</translation></message>
<message><source>Hello, my name is {name}</source><translation>Hallo, mein Name ist {name}</translation></message>
<message><source>{name} is enrolled</source><translation>{name} ist registriert</translation></message>
<message><source>Now try it, as you would at the door.</source><translation>Probieren Sie es jetzt aus, wie an der Tür.</translation></message>
<message><source>Recognised as {name}</source><translation>Erkannt als {name}</translation></message>
<message><source>Press Record, then say it as you would at the door.</source><translation>Drücken Sie Aufnehmen und sprechen Sie wie an der Tür.</translation></message>
<message><source>Saving…</source><translation>Wird gespeichert…</translation></message>
<message><source>These did not sound like the rest. Once more, one at a time.</source><translation>Diese klangen anders als die übrigen. Noch einmal, eine nach der anderen.</translation></message>
<message><source>Listening…</source><translation>Aufnahme läuft…</translation></message>
<message><source>All are good. Save them, or choose one to do again.</source><translation>Alle sind gut. Speichern Sie oder wählen Sie eine zum Wiederholen.</translation></message>
<message><source>Good. Now digits: one at a time, in the language you will use at the door.</source><translation>Gut. Jetzt Ziffern: einzeln und in der Sprache, die Sie an der Tür sprechen werden.</translation></message>
<message><source>Good. Now these.</source><translation>Gut. Jetzt diese.</translation></message>
<message><source>Good. Once more.</source><translation>Gut. Noch einmal.</translation></message>
<message><source>{done} of {count} takes are done</source><translation>{done} von {count} Aufnahmen sind fertig</translation></message>
<message><source>Take {number}</source><translation>Aufnahme {number}</translation></message>
<message><source>Record again</source><translation>Neu aufnehmen</translation></message>
<message><source>Record</source><translation>Aufnehmen</translation></message>
<message><source>Save</source><translation>Speichern</translation></message>
<message><source>Keep your face in the picture</source><translation>Bleiben Sie mit dem Gesicht im Bild</translation></message>
<message><source>Speak out loud</source><translation>Sprechen Sie hörbar</translation></message>
<message><source>Speak up</source><translation>Sprechen Sie lauter</translation></message>
<message><source>Speak more softly</source><translation>Sprechen Sie leiser</translation></message>
<message><source>Speak up, or wait for a quieter moment</source><translation>Sprechen Sie lauter oder warten Sie, bis es ruhiger ist</translation></message>
<message><source>Say all of it</source><translation>Sagen Sie alles</translation></message>
<message><source>Wait for the prompt, speak, then stop</source><translation>Warten Sie auf die Aufforderung, sprechen Sie und hören Sie dann auf</translation></message>
<message><source>Face the camera and speak clearly</source><translation>Sprechen Sie deutlich zur Kamera</translation></message>
<message><source>Lower your mask, or use your PIN</source><translation>Senken Sie die Maske oder verwenden Sie Ihre PIN</translation></message>
<message><source>Say the words clearly</source><translation>Sprechen Sie die Wörter deutlich</translation></message>
<message><source>Ask the operator to enrol you</source><translation>Lassen Sie sich vom Personal registrieren</translation></message>
<message><source>Use your PIN, and tell the operator</source><translation>Verwenden Sie Ihre PIN und melden Sie es dem Personal</translation></message>
<message><source>Try again</source><translation>Versuchen Sie es erneut</translation></message>
<message><source>Try again, and tell the operator</source><translation>Versuchen Sie es erneut und melden Sie es dem Personal</translation></message>
<message><source>Face and voice both matched</source><translation>Gesicht und Stimme stimmten überein</translation></message>
<message><source>The member number and PIN were right</source><translation>Mitgliedsnummer und PIN waren richtig</translation></message>
<message><source>Face, voice and PIN all matched</source><translation>Gesicht, Stimme und PIN stimmten überein</translation></message>
<message><source>Face and voice matched, and this door wants the PIN as well</source><translation>Gesicht und Stimme stimmten überein, und diese Tür verlangt auch die PIN</translation></message>
<message><source>The PIN was right, and this door wants face and voice as well</source><translation>Die PIN war richtig, und diese Tür verlangt auch Gesicht und Stimme</translation></message>
<message><source>The member is suspended</source><translation>Das Mitglied ist gesperrt</translation></message>
<message><source>The membership has not started</source><translation>Die Mitgliedschaft hat noch nicht begonnen</translation></message>
<message><source>The membership has expired</source><translation>Die Mitgliedschaft ist abgelaufen</translation></message>
<message><source>None of the member's groups may use this door</source><translation>Keine Gruppe des Mitglieds darf diese Tür benutzen</translation></message>
<message><source>It is outside the hours of the member's groups</source><translation>Es ist außerhalb der Zeiten für die Gruppen des Mitglieds</translation></message>
<message><source>Biometrics were paused after five denials in a row</source><translation>Die Biometrie wurde nach fünf Ablehnungen in Folge ausgesetzt</translation></message>
<message><source>The door is locked down</source><translation>Die Tür ist abgeriegelt</translation></message>
<message><source>This machine is a desk, which never unlocks</source><translation>Dieses Gerät ist ein Arbeitsplatz und öffnet nie</translation></message>
<message><source>This door has been revoked</source><translation>Dieser Tür wurde der Zugang entzogen</translation></message>
<message><source>The door has been cut off from the site's database for too long</source><translation>Die Tür ist zu lange von der Datenbank getrennt</translation></message>
<message><source>Nobody enrolled matched</source><translation>Niemand der Registrierten passte</translation></message>
<message><source>Someone was named, but the evidence was too weak to be sure</source><translation>Jemand kam in Frage, aber die Belege waren zu schwach</translation></message>
<message><source>The face did not support the person named</source><translation>Das Gesicht passte nicht zur genannten Person</translation></message>
<message><source>The voice did not support the person named</source><translation>Die Stimme passte nicht zur genannten Person</translation></message>
<message><source>A member's face came with a voice that is clearly not theirs</source><translation>Zum Gesicht eines Mitglieds kam eine eindeutig fremde Stimme</translation></message>
<message><source>The face changed to another during the speech</source><translation>Das Gesicht wechselte während des Sprechens</translation></message>
<message><source>The face or voice that read the digits did not support the person named</source><translation>Gesicht oder Stimme bei den Ziffern passten nicht zur genannten Person</translation></message>
<message><source>The digits said were not the ones shown</source><translation>Die gesprochenen Ziffern waren nicht die gezeigten</translation></message>
<message><source>Face and voice matched, but this person must finish enrolling: they have no digits</source><translation>Gesicht und Stimme stimmten überein, aber für diese Person fehlen noch die Ziffern</translation></message>
<message><source>The member number or PIN was wrong</source><translation>Mitgliedsnummer oder PIN war falsch</translation></message>
<message><source>This member's PIN is paused after too many wrong guesses</source><translation>Die PIN dieses Mitglieds ist nach zu vielen Fehlversuchen ausgesetzt</translation></message>
<message><source>No face was in view</source><translation>Es war kein Gesicht zu sehen</translation></message>
<message><source>It was too dark</source><translation>Es war zu dunkel</translation></message>
<message><source>The face was too far away</source><translation>Das Gesicht war zu weit entfernt</translation></message>
<message><source>The face was out of view for much of the speech</source><translation>Das Gesicht war beim Sprechen oft nicht zu sehen</translation></message>
<message><source>No speech was heard</source><translation>Es war keine Sprache zu hören</translation></message>
<message><source>The speech was too quiet</source><translation>Es wurde zu leise gesprochen</translation></message>
<message><source>The speech was so loud that it distorted</source><translation>Es wurde so laut gesprochen, dass der Ton verzerrte</translation></message>
<message><source>The room was too noisy</source><translation>Der Raum war zu laut</translation></message>
<message><source>The speech was too short</source><translation>Es wurde zu kurz gesprochen</translation></message>
<message><source>The speech was cut off</source><translation>Die Aufnahme wurde abgeschnitten</translation></message>
<message><source>The lips did not move during the speech</source><translation>Die Lippen bewegten sich beim Sprechen nicht</translation></message>
<message><source>The mouth was covered</source><translation>Der Mund war verdeckt</translation></message>
<message><source>The sound was too even to be words</source><translation>Der Ton war zu gleichförmig für Wörter</translation></message>
<message><source>Nobody is enrolled</source><translation>Niemand ist registriert</translation></message>
<message><source>No expert of the rule in the settings could answer</source><translation>Kein Verfahren der eingestellten Regel konnte antworten</translation></message>
<message><source>The person named was enrolled with the networks, whose files are missing</source><translation>Die genannte Person wurde mit den Netzen registriert, deren Dateien fehlen</translation></message>
<message><source>The camera or microphone failed</source><translation>Kamera oder Mikrofon ist ausgefallen</translation></message>
<message><source>The microphone is muted, or this program may not use it</source><translation>Das Mikrofon ist stumm geschaltet, oder dieses Programm darf es nicht verwenden</translation></message>
<message><source>The attempt was given up after its digits were shown</source><translation>Der Versuch wurde nach dem Anzeigen der Ziffern abgebrochen</translation></message>
<message><source>The attempt ran out of time</source><translation>Die Zeit für den Versuch ist abgelaufen</translation></message>
<message><source>An error stopped the attempt</source><translation>Ein Fehler hat den Versuch beendet</translation></message>
<message><source>I agree that this site keeps measurements of my face, voice and lip motion, encrypted, in order to recognise me at its door, and that it logs my attempts to enter. No picture or sound is kept. I can ask the operator to remove me at any time.</source><translation>Ich willige ein, dass dieser Standort Messwerte meines Gesichts, meiner Stimme und meiner Lippenbewegung verschlüsselt speichert, um mich an seiner Tür zu erkennen, und dass er meine Zutrittsversuche protokolliert. Bild und Ton werden nicht gespeichert. Ich kann jederzeit beim Personal meine Löschung verlangen. (Maschinell übersetzt.)</translation></message>
<message><source>Say your phrase,
then these digits</source><translation>Sagen Sie Ihren Satz,
dann diese Ziffern</translation></message>
<message><source>Face and voice matched, but this member's are paused after too many failed attempts</source><translation>Gesicht und Stimme stimmten, sind aber für dieses Mitglied nach zu vielen Fehlversuchen vorübergehend gesperrt</translation></message>
<message><source>PINs were paused at this door after ten wrong ones</source><translation>PINs waren an dieser Tür nach zehn falschen vorübergehend gesperrt</translation></message>
<message><source>A stored record that the door needs is damaged</source><translation>Ein gespeicherter Datensatz, den die Tür braucht, ist beschädigt</translation></message>
<message><source>The door's clock is in doubt, and the member's rights depend on the time</source><translation>Die Uhr der Tür ist unsicher, und die Rechte des Mitglieds hängen von der Zeit ab</translation></message>
<message><source>The member may come in, but the lock did not take the unlock</source><translation>Das Mitglied darf eintreten, aber das Schloss hat den Befehl nicht angenommen</translation></message>
<message><source>The lock did not open</source><translation>Das Schloss hat nicht geöffnet</translation></message>
<message><source>Tell the operator.</source><translation>Melden Sie es dem Personal.</translation></message>
<message><source>PINs are paused</source><translation>PINs sind kurz gesperrt</translation></message>
<message><source>Too many were wrong. Wait {seconds} s.</source><translation>Zu viele waren falsch. Warten Sie {seconds} s.</translation></message>
</context>
</TS>
