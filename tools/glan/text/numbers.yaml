# Words for numbers, in Korean and English. Model-written.

# Words that add up and multiply: "two hundred and five", "열두", "8만 5천".
english: {
  zero: 0, one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, thirteen: 13, fourteen: 14, fifteen: 15, sixteen: 16, seventeen: 17,
  eighteen: 18, nineteen: 19, twenty: 20, thirty: 30, forty: 40, fifty: 50, sixty: 60, seventy: 70,
  eighty: 80, ninety: 90,
}
english_units: {hundred: 100, thousand: 1000, million: 1000000, billion: 1000000000}
native: {
  한: 1, 하나: 1, 두: 2, 둘: 2, 세: 3, 셋: 3, 석: 3, 네: 4, 넷: 4, 넉: 4, 다섯: 5, 여섯: 6, 일곱: 7, 여덟: 8, 아홉: 9,
  열: 10, 스물: 20, 스무: 20, 서른: 30, 마흔: 40, 쉰: 50, 예순: 60, 일흔: 70, 여든: 80, 아흔: 90,
}
sino: {일: 1, 이: 2, 삼: 3, 사: 4, 오: 5, 육: 6, 칠: 7, 팔: 8, 구: 9}
sino_units: {십: 10, 백: 100, 천: 1000, 만: 10000, 억: 100000000}

# What a Korean number word must be followed by. Without one, 세 may be a tax and 열 may be heat.
counters: [
  개, 명, 마리, 배, 번, 살, 권, 장, 잔, 컵, 병, 대, 채, 벌, 켤레, 그루, 송이, 조각, 가지, 시간, 시, 달, 주, 해, 년, 분, 초, 원, 달러,
  상자, 봉지, 팩, 판, 통, 자루, 쌍, 줄, 바퀴, 끼, 곡, 편, 척, 곳, 사람, 아이, 친구, 자리, 종류, 세트, 묶음, 다스, 차례, 회, 층, 점,
]

# Words for a quantity that a translation may render in several ways, with each number that they allow.
loose: {
  half: [0.5, 2, 30, 50], halves: [0.5, 2], twice: [2], double: [2], doubled: [2], doubles: [2], thrice: [3],
  triple: [3], tripled: [3], triples: [3], quadruple: [4], quadrupled: [4], dozen: [6, 12], dozens: [12],
  quarter: [0.25, 4, 15, 25], third: [3], thirds: [3], fourth: [4], fourths: [4], fifth: [5], fifths: [5],
  절반: [0.5, 2, 30, 50], 갑절: [2], 곱절: [2], 이틀: [2], 사흘: [3], 나흘: [4], 닷새: [5], 엿새: [6], 열흘: [10], 보름: [15],
}

# Words that excuse a number in a translation, but are too often no quantity to ask for one.
vague: {
  both: [2], pair: [1, 2], couple: [2], twins: [2], once: [1], decade: [10], week: [1, 7],
  quarters: [0.75, 4, 25], nickel: [5], nickels: [5], dime: [10], dimes: [10],
  first: [1], second: [2], sixth: [6], seventh: [7], eighth: [8], ninth: [9], tenth: [10],
  january: [1], february: [2], march: [3], april: [4], may: [5], june: [6], july: [7], august: [8],
  september: [9], october: [10], november: [11], december: [12],
  반: [0.5, 2, 30, 50], 다스: [6, 12], 첫: [1], 하루: [1, 24], 일주일: [1, 7], 쌍둥이: [2],
  一: [1], 二: [2], 两: [2], 三: [3], 四: [4], 五: [5], 六: [6], 七: [7], 八: [8], 九: [9], 十: [10],
}
